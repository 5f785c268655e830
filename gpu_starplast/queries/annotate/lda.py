"""Shrunk linear discriminant analysis (LDA): coordinates in which genes of one class are near."""

from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
from scipy.sparse import csr_array, vstack

from gpu_starplast.backend.protocol import Array
from gpu_starplast.queries.annotate.features import MAX_COLUMNS, RIDGE, Features

# Gives a share of partners the spread of a standardised column, for a class of one gene in ten.
SHARE_SCALE = 4.0
# An axis fades out as its ratio of variance between classes to variance within falls below this.
WEAK_AXIS = 0.15


@dataclass(frozen=True, eq=False)
class TrainingFold:
    """Labelled genes, with the sums that every fit which includes them needs."""

    genes: Array
    classes: Array
    one_hot: Array  # a row a gene, a column a class
    profiles: Array
    gram: Array  # of the profiles' columns
    class_sums: Array  # of the profiles' columns
    partners: csr_array  # a row for each layer and class: every gene's edges into this fold

    @staticmethod
    def of(features: Features, genes: Array, classes: Array, class_count: int) -> "TrainingFold":
        one_hot, profiles = np.eye(class_count)[classes], features.profiles[genes]
        partners = [csr_array(one_hot.T) @ layer[genes] for layer in features.layers]
        if len(partners) * class_count > MAX_COLUMNS:
            partners = [reduce(add, partners)]
        stacked = vstack([csr_array((0, len(features.profiles))), *partners], "csr")
        gram, class_sums = profiles.T @ profiles, profiles.T @ one_hot
        return TrainingFold(genes, classes, one_hot, profiles, gram, class_sums, stacked)


def lda_coordinates(features: Features, training: list[TrainingFold]) -> Array:
    """Every gene on the discriminant axes of the training genes.

    The axes read a gene's profile, and the classes of its partners among the training genes.
    """
    shares = _partner_shares(training)
    gram, class_sums = _moments(training, shares)
    sizes = sum(fold.one_hot.sum(axis=0) for fold in training)
    genes = np.sum(sizes)
    mean = np.sum(class_sums, axis=1, keepdims=True) / genes
    between = (class_sums - mean * sizes) / np.sqrt(np.maximum(sizes, 1) * genes)
    within = gram / genes - mean @ mean.T - between @ between.T
    axes = np.linalg.solve(within + RIDGE * np.eye(len(within)), between)
    ratios, rotation = np.linalg.eigh(between.T @ axes)
    ratios = np.maximum(ratios, 0)
    axes = axes @ rotation * (np.sqrt(ratios) / (ratios + WEAK_AXIS))
    width = features.profiles.shape[1]
    return features.profiles @ axes[:width] + shares.T @ axes[width:]


def _partner_shares(training: list[TrainingFold]) -> Array:
    """A row for each layer and class: the share of each gene's training partners in that class."""
    shares = reduce(add, (fold.partners for fold in training)).toarray()
    by_layer = shares.reshape(-1, training[0].one_hot.shape[1], shares.shape[1])
    by_layer *= SHARE_SCALE / (by_layer.sum(axis=1, keepdims=True) + 1)
    return shares


def _moments(training: list[TrainingFold], shares: Array) -> tuple[Array, Array]:
    """The Gram matrix and class sums of the profiles, with the shares as further columns."""
    parts = [
        (fold.gram, own @ fold.profiles, own @ own.T, fold.class_sums, own @ fold.one_hot)
        for fold in training
        for own in [shares[:, fold.genes]]
    ]
    profiles, mixed, partners, *sums = (reduce(add, each) for each in zip(*parts, strict=True))
    return np.block([[profiles, mixed.T], [mixed, partners]]), np.vstack(sums)
