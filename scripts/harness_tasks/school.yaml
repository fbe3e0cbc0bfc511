# Tasks that are written inside a group are logged as school::sums and school::nature.
group: school
task:
  - &sums
    task: sums
    dataset_path: json
    dataset_kwargs: {data_files: {test: items/arithmetic.jsonl}}
    test_split: test
    output_type: multiple_choice
    doc_to_text: "Question: {{question}}\nAnswer:"
    doc_to_choice: choices
    doc_to_target: answer
    metric_list: [{metric: acc, aggregation: mean, higher_is_better: true}]
  - <<: *sums
    task: nature
    dataset_kwargs: {data_files: {test: items/science.jsonl}}
