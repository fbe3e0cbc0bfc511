"""Reading an audit's saved work in tests."""


def flagged_ids(store):
    """The task and id of each item that excluding the flagged would leave out."""
    return store.dataset.items.select("task", "item")[store.flagged_rows()].rows()
