"""The Siamese loss."""

import math

import torch
from torch import Tensor
from torch.nn import functional

SHARPNESS = 16.0  # logits for each unit of cosine


def pair_loss(embeddings: Tensor) -> Tensor:
    """The loss of (2 identities, width) unit vectors, in which rows 2i and 2i + 1 show the same identity.

    Each view must be nearer its twin than its own impostors are, and nearer than the whole batch's impostors are to
    one another. The second half is what lets one threshold turn strangers away, whoever they are compared with.
    """
    rows = torch.arange(len(embeddings), device=embeddings.device)
    logits = SHARPNESS * embeddings @ embeddings.T
    twins = logits[rows, rows ^ 1]
    impostors = logits.masked_fill(rows[:, None] // 2 == rows // 2, -math.inf).logsumexp(1)
    overall = impostors.logsumexp(0) - math.log(len(rows))
    return (functional.softplus(impostors - twins) + functional.softplus(overall - twins)).mean() / 2
