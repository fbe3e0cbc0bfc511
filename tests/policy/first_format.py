"""The defaults of the first policy format, under which the paper's figures were reproduced."""

from benchtui.policy.formats import defaults_of

FORMAT_1 = defaults_of(1)
