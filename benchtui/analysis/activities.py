"""The 27 work activities that items are ranked against, and what workers want for each.

The names are Generalized Work Activities of O*NET (US Department of Labor). The counts come from the
worker survey of WORKBank (Shao et al. 2025), grouped as by Haupt et al. (arXiv 2605.30916). The
descriptions are our own.
"""

from typing import NamedTuple

import polars as pl

CREDIT = (
    "Activity scores: workers' ratings in WORKBank (Shao et al. 2025; its release lists no licence, and a "
    "third party's copy says CC BY 4.0) over O*NET work activities (US Department of Labor), grouped as by "
    "Haupt et al. (arXiv 2605.30916)."
)
#: An activity with fewer rated tasks than this gets no score.
MIN_TASKS = 5
#: A task counts towards an activity's share when its mean rating reaches this.
HIGH_RATING = 3.5
SCHEMA = pl.Schema(
    {"id": pl.String, "name": pl.String, "tasks": pl.Int64, "auto": pl.Float64, "aug": pl.Float64}
)


class Activity(NamedTuple):
    id: str
    name: str
    tasks: int  # rated in WORKBank
    auto_tasks: int  # of those, how many average 3.5 or more on desire for automation
    aug_tasks: int  # and how many on human agency
    description: str


# fmt: off
ACTIVITIES = (
    Activity("analyzing_data", "Analyzing Data or Information", 82, 19, 12,
             "Taking evidence apart to find the patterns, causes or rules behind it."),
    Activity("assisting_caring", "Assisting and Caring for Others", 5, 2, 0,
             "Looking after a person's health, comfort or feelings."),
    Activity("communicating_externally", "Communicating with People Outside the Organization", 8, 1, 1,
             "Speaking or writing for an employer to clients, officials or the public."),
    Activity("communicating_internally", "Communicating with Supervisors, Peers, or Subordinates", 20, 5, 5,
             "Keeping colleagues and managers informed."),
    Activity("developing_objectives_strategies", "Developing Objectives and Strategies", 14, 4, 2,
             "Deciding what to aim for in the long run, and by what route."),
    Activity("documenting_recording", "Documenting/Recording Information", 136, 35, 11,
             "Writing things down and keeping records up to date."),
    Activity("establishing_maintaining_relationships",
             "Establishing and Maintaining Interpersonal Relationships", 1, 1, 0,
             "Earning and keeping the trust of people one works with."),
    Activity("estimating_quantifiable_characteristics",
             "Estimating the Quantifiable Characteristics of Products, Events, or Information", 14, 3, 0,
             "Putting an approximate number on an amount, a size, a duration or a price."),
    Activity("evaluating_compliance",
             "Evaluating Information to Determine Compliance with Standards", 25, 4, 3,
             "Checking a case against a law, a rule or a specification."),
    Activity("getting_information", "Getting Information", 58, 13, 7,
             "Finding facts by reading, asking or looking them up."),
    Activity("guiding_directing_motivating", "Guiding, Directing, and Motivating Subordinates", 39, 14, 13,
             "Leading staff: setting expectations and following up on them."),
    Activity("interpreting_information", "Interpreting the Meaning of Information for Others", 15, 1, 2,
             "Explaining to someone what a text, a term or a result means for them."),
    Activity("judging_qualities", "Judging the Qualities of Objects, Services, or People", 23, 10, 4,
             "Appraising how good, suitable or valuable something or someone is."),
    Activity("making_decisions_solving_problems", "Making Decisions and Solving Problems", 48, 4, 9,
             "Weighing the options and settling on an answer or a course of action."),
    Activity("monitoring_controlling_resources", "Monitoring and Controlling Resources", 15, 1, 2,
             "Keeping budgets, stock and spending in hand."),
    Activity("monitoring_processes", "Monitoring Processes, Materials, or Surroundings", 40, 14, 2,
             "Watching something as it runs, to notice when it goes wrong."),
    Activity("organizing_planning_prioritizing", "Organizing, Planning, and Prioritizing Work", 4, 0, 1,
             "Splitting one's work into steps and choosing what comes first."),
    Activity("performing_administrative", "Performing Administrative Activities", 15, 6, 2,
             "Routine office work, such as forms and filing."),
    Activity("performing_for_public", "Performing for or Working Directly with the Public", 6, 0, 0,
             "Serving customers face to face, or appearing before an audience."),
    Activity("processing_information", "Processing Information", 41, 8, 1,
             "Working through data by a set procedure: arithmetic, sorting, converting, checking."),
    Activity("providing_consultation", "Providing Consultation and Advice to Others", 18, 3, 3,
             "Recommending, as a specialist, what someone else should do."),
    Activity("scheduling_work", "Scheduling Work and Activities", 9, 3, 0,
             "Fitting people, jobs and events into a timetable."),
    Activity("selling_influencing", "Selling or Influencing Others", 6, 1, 1,
             "Persuading someone to buy, agree or act."),
    Activity("staffing_organizational_units", "Staffing Organizational Units", 5, 0, 0,
             "Finding and choosing people for jobs."),
    Activity("thinking_creatively", "Thinking Creatively", 108, 24, 12,
             "Inventing something new: a design, a story, a program or an idea."),
    Activity("training_teaching", "Training and Teaching Others", 4, 0, 2,
             "Helping someone learn a subject or a skill."),
    Activity("updating_using_knowledge", "Updating and Using Relevant Knowledge", 13, 5, 2,
             "Recalling what a field knows, keeping it current and applying it."),
)
# fmt: on
ACTIVITY_IDS = tuple(activity.id for activity in ACTIVITIES)


def share_table(counts: pl.DataFrame) -> pl.DataFrame:
    """The "share" variant, from id, name, tasks, auto_tasks and aug_tasks.

    Each share is stretched so that the kept activities span 1 to 5. It is null for an activity with too
    few tasks, and for all of them if their shares are equal, since there is then no scale.
    """

    def stretched(column: str) -> pl.Expr:
        share = pl.when(pl.col("tasks") >= MIN_TASKS).then(pl.col(column) / pl.col("tasks"))
        span = share.max() - share.min()
        return pl.when(span > 0).then(1 + 4 * (share - share.min()) / span)

    table = counts.select("id", "name", "tasks", auto=stretched("auto_tasks"), aug=stretched("aug_tasks"))
    return table.cast(SCHEMA)


def builtin_activities() -> pl.DataFrame:
    """The "share" table for all of WORKBank's occupations, in the schema of `Dataset.activities`."""
    return share_table(pl.DataFrame(list(ACTIVITIES), schema=list(Activity._fields), orient="row"))


def summarise_ratings(ratings: pl.DataFrame) -> pl.DataFrame:
    """Per activity: id, name, tasks, auto_tasks, aug_tasks, auto_mean and aug_mean.

    `ratings` has a row per rating: task, activity (an id), and auto and aug from 1 to 5. All 27
    activities are listed, rated or not, and ratings of any others are passed over.
    """
    tasks = ratings.group_by("activity", "task").agg(pl.col("auto", "aug").mean())
    summary = (
        tasks.sort("task")
        .group_by("activity")
        .agg(
            pl.len().alias("tasks"),
            (pl.col("auto", "aug") >= HIGH_RATING - 1e-9).sum().name.suffix("_tasks"),
            pl.col("auto", "aug").mean().name.suffix("_mean"),
        )
    )
    return (
        builtin_activities()
        .select("id", "name")
        .join(summary, left_on="id", right_on="activity", how="left", maintain_order="left")
        .with_columns(pl.col("tasks", "auto_tasks", "aug_tasks").fill_null(0))
    )


def mean_table(summary: pl.DataFrame) -> pl.DataFrame:
    """The "mean" variant, from `summarise_ratings`: the mean of the tasks' averages, not stretched."""
    kept = pl.when(pl.col("tasks") >= MIN_TASKS)
    table = summary.select("id", "name", "tasks", auto=kept.then("auto_mean"), aug=kept.then("aug_mean"))
    return table.cast(SCHEMA)
