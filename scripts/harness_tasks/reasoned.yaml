task: reasoned
dataset_path: json
dataset_kwargs: {data_files: {test: items/science.jsonl}}
test_split: test
output_type: generate_until
doc_to_text: "{{question}}\n{% for choice in choices %}{{'ABCD'[loop.index0]}}. {{choice}}\n{% endfor %}Think, then answer."
doc_to_target: "{{'ABCD'[answer]}}"
generation_kwargs: {until: ["\n\n"]}
filter_list:
  - name: letter
    filter: [{function: regex, regex_pattern: "ANSWER: ([A-D])"}, {function: take_first}]
metric_list: [{metric: exact_match, aggregation: mean, higher_is_better: true}]
