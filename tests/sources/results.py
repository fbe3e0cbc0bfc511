import numpy as np


def said(data, status="warning"):
    return "\n".join(note.detail for note in data.notes if note.status == status)


def means(data):
    return dict(
        zip(data.scores.models, np.nanmean(data.scores.values, axis=0).round(4).tolist(), strict=True)
    )
