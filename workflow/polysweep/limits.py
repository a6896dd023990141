"""The limits that the fitting module and the config share. docs/method.md gives the reasons."""

MAX_DEGREE = 30
MAX_LAMBDAS = 2_000
MAX_LAMBDA = 1e300
MAX_FOLDS = 100
MAGNITUDE = 1e120  # The largest |x|, |t| or σ lies between the reciprocal of this and itself.
SMALL_ROWS = 1_000_000  # Up to here rows are held in memory; more are read again for each pass.
MAX_SET_ASIDE = 1_000_000  # outliers; the worst are taken first
MAX_GENERATED = 20_000_000  # rows in a study, replicates included
MAX_DIGITS = 5_120
NOISELESS = 1e-50  # A generated study with no more noise than this has no Bayesian fit.
