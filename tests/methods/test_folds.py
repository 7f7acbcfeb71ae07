import numpy as np

from peerage.methods.folds import deal_folds


def test_each_example_is_in_one_fold_and_each_group_is_shared_out_evenly():
    group = np.repeat([2, 0, 1], [10, 7, 3])
    folds = np.array(deal_folds(group, 5, np.random.default_rng(0)))
    assert (folds.sum(axis=0) == 1).all()
    assert (folds.sum(axis=1) == 4).all()
    assert [np.ptp(folds[:, group == each].sum(axis=1)) for each in range(3)] == [1, 1, 0]
    assert not np.array_equal(folds, deal_folds(group, 5, np.random.default_rng(1)))
