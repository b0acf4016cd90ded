# %% [markdown]
# # Lab 9: Too good to be true
#
# For eight labs you have pushed a cost down, and lower was always better. In this lab you push it
# too far, and the model is useless: it misses the temperature in a garden by thousands of degrees.
# It has learnt its samples by heart, accidents and all. This is **overfitting**. You will learn to
# see it, to cure it in three ways, and to report an error that others can trust.
#
# **By the end you can**
#
# - split data into *training*, *validation* and *test* sets, and say what each is for;
# - read a *learning curve*, and tell whether more data would help;
# - hold a model back with an *L2 penalty*, or by *stopping early*;
# - choose a setting honestly, and spot a *leak*.
#
# **You need** the matrices, the gradient and the standardising of lab 4 (there are reminders as we
# go). Allow 90 minutes.
#
# **How it works.** Run each cell with Shift+Enter. In an exercise, put your code in place of
# `raise NotImplementedError()`, run the cell, and run the `check` below it. If you are stuck, run
# `hint("name_of_the_exercise")` in a new cell. Loops and whole-array NumPy are equally welcome.
# Grading uses new numbers of the same kinds as the checks, so write functions that work from their
# arguments, and leave the arrays that they are given unchanged.
#
# At each **Predict**, settle on one answer, and then click it (or reach it with Tab and press
# Enter) to see whether it holds. Predictions carry no points.

# %% setup="imports"
import numpy as np

from gdutils import check, hint, needs


def typical_error(X, y, w, b):
    """The square root of the mean squared error of the model (w, b) on the rows X, y."""
    return float(np.sqrt(np.mean((np.dot(X, w) + b - y) ** 2)))


# %%
from IPython.display import display

from gdutils.data import load_penguins
from gdutils.explorers.overfitting import FitExplorer
from gdutils.plots.overfitting import DAY, plt_day, plt_errors

# RandomState is a generator whose numbers are the same in every version of NumPy.
weather = np.random.RandomState(969)
times = np.linspace(-1, 1, 200)
temperatures = 14 + 6 * np.cos(np.pi * (times - 0.25)) + weather.normal(0, 1.5, 200)
shuffle = weather.permutation(200)
x_few, y_few = times[shuffle[:12]], temperatures[shuffle[:12]]


def best_fit(X, y, lam=0.0):
    """The w and b at which gradient descent would end up. Section 4 explains lam."""
    X = np.array(X, dtype=float)
    (m, n), mean = X.shape, X.mean(axis=0)
    table = np.vstack([X - mean, np.sqrt(lam * m) * np.eye(n)])
    w = np.linalg.lstsq(table, np.append(y - y.mean(), np.zeros(n)), rcond=None)[0]
    return w, y.mean() - mean @ w


# %% [markdown]
# ## 1. Twelve readings
#
# We made up 200 readings of a cheap garden thermometer over one day. The time $x$ runs from $-1$ at
# midnight, through 0 at noon, to 1 at the next midnight. Each reading is a smooth daily curve plus
# random **noise** of about 1.5 °C. To begin with, you get only 12 of them.
#
# A straight line cannot rise and then fall. But hand lab 4's model the *powers* of $x$ as its
# features, and it draws a curve, called a *polynomial* of **degree** $d$:
#
# $$f(x) = w_0 x + w_1 x^2 + \dots + w_{d-1} x^d + b$$
#
# The prediction is still `X @ w + b`, and the cost is still a bowl. For such a model, linear
# algebra can jump straight to the bottom. `best_fit` above does that, to save us millions of steps,
# and you need not follow how. We measure a model by its `typical_error`, which is in the units of
# $y$. Your answers may call that function.
#
# **Predict.** We fit the same 12 readings with a higher and higher degree. What does the error on
# those readings do?
#
# <details><summary>It falls, and then rises again.</summary>
#
# > **Not so.** A higher degree can always copy a lower one, by giving the new power a weight of 0.
# > So its best fit to these readings cannot be worse.
# </details>
# <details><summary>It falls all the way to zero.</summary>
#
# > **Right.** Degree 11 has 12 parameters, and that is enough to hit 12 readings exactly.
# </details>
# <details><summary>It levels off at the noise, 1.5 °C.</summary>
#
# > **Not so.** The true curve would. But the model cannot tell noise from signal, and fits both.
# </details>
#
# ### Exercise: `polynomial_features` (1 point)
#
# `x` is a 1-D array of $m$ numbers, with $m$ from 1 up, and `degree` is a whole number from 1 up.
# Return an array of shape `(m, degree)` whose columns are $x, x^2, \dots, x^{\text{degree}}$, in
# that order. `np.column_stack` may help: it sets a list of 1-D arrays side by side.
#
# *Example.* `x = [2, -3]` with `degree = 3` gives `[[2, 4, 8], [-3, 9, -27]]`. (Examples write
# arrays as lists, for short. To try one yourself, wrap each in `np.array(...)`.)


# %% exercise="polynomial_features" points=1
def polynomial_features(x, degree):
    """A row for each entry of x, with its powers from 1 to degree."""
    # BEGIN SOLUTION
    return np.column_stack([x**power for power in range(1, degree + 1)])
    # END SOLUTION


# %%
def powers(x, degree):
    """Your features as an array, even if you return lists."""
    return np.array(polynomial_features(x, degree), dtype=float)


with needs("polynomial_features"):
    fitted = {}
    for d in (1, 4, 11):
        w_day, b_day = best_fit(powers(x_few, d), y_few)
        fitted[f"degree {d}"] = powers(DAY, d) @ w_day + b_day
        print(f"degree {d}: error {typical_error(powers(x_few, d), y_few, w_day, b_day):.2f} °C")
    plt_day(x_few, y_few, fitted)

# %% [markdown]
# The line is too stiff to follow the day: it **underfits**. Degree 11 hits every reading, with an
# error of 0.00, and between them it shoots off the picture. You would trust degree 4, and yet the
# error ranks it second. With a hundred features there is no picture to warn you, so we need a
# better number.
#
# ## 2. Data that the model has not seen
#
# An exam is no test if its questions were the homework. So before we fit anything, we shuffle the
# rows and deal them into three sets:
#
# | Set | What it is for | How often it is used |
# |---|---|---|
# | **Training** | Finding the parameters, `w` and `b` | At every step |
# | **Validation** | Choosing *settings*, such as the degree | Once for each candidate |
# | **Test** | Reporting how good the final model is | Once, at the very end |
#
# Lab 4 had only two sets, as it chose nothing. Section 6 shows why choosing calls for a third.
#
# **Predict.** Our 200 readings are stored in order of time. What if we did not shuffle, and trained
# on the first 120?
#
# <details><summary>The model would never see an evening.</summary>
#
# > **Right.** Its readings would end in the early afternoon. We want to fill in the whole day, so
# > each set must cover the whole day. (A *forecast* is another task: there you do hold out the
# > latest readings.)
# </details>
# <details><summary>Nothing would change, as the cost is a mean.</summary>
#
# > **Not so.** The order *within* a set does not matter to a mean. But the order decides which
# > readings get into the set.
# </details>
#
# ### Exercise: `split_rows` (2 points)
#
# `order` is a 1-D array of row numbers, already shuffled. Cut it into three arrays, and return
# `train, val, test`. The last `n_test` numbers are the test set, the `n_val` before them are the
# validation set, and all before those are the training set. Keep the numbers in the order given.
# `n_val` is 1 or more, `n_test` **may be 0**, and at least one row is left for training.
#
# *Example.* `order = [3, 0, 5, 1, 4, 2]` with `n_val = 2` and `n_test = 1` gives
# `[3, 0, 5], [1, 4], [2]`. With `n_test = 0` it gives `[3, 0, 5, 1], [4, 2], []`.


# %% exercise="split_rows" points=2
def split_rows(order, n_val, n_test):
    """Cut the row numbers into three sets. Return train, val, test."""
    # BEGIN SOLUTION
    test_start = len(order) - n_test
    val_start = test_start - n_val
    return order[:val_start], order[val_start:test_start], order[test_start:]
    # END SOLUTION


# %%
def three_sets(X, y, order, n_val, n_test):
    """The (X, y) of the training, the validation and the test set, as you split them."""
    return [(X[rows], y[rows]) for rows in map(np.array, split_rows(order, n_val, n_test))]


def day_sets(degree):
    """120 readings for training, of which our 12 are the first, and 40 for each other set."""
    return three_sets(powers(times, degree), temperatures, shuffle, 40, 40)


with needs("polynomial_features", "split_rows"):
    on_seen, on_unseen = [], []
    for d in range(1, 12):
        day_model = best_fit(powers(x_few, d), y_few)
        on_seen.append(typical_error(powers(x_few, d), y_few, *day_model))
        on_unseen.append(typical_error(*day_sets(d)[1], *day_model))
    print(f"Validation error: {on_unseen[3]:.1f} at degree 4, and {on_unseen[10]:.0f} at degree 11")
    plt_errors(range(1, 12), on_seen, on_unseen, "degree", "°C", top=6)

# %% [markdown]
# These models were still fitted to our 12 readings. A triangle marks an error too large to draw.
# (In the code, `*` spreads a pair such as `(w, b)` over two arguments.)
#
# The training error only falls, but the validation error makes a U. On the left, both are high:
# underfitting. On the right, a gap opens between them: overfitting. The "perfect" model misses new
# readings by about 6000 °C, while any degree from 3 to 7 misses them by about 2. (Degrees 1 and 2
# even do better on the new readings than on their own. With so few readings, that is chance.)
#
# ## 3. Would more data help?
#
# Data costs time and money, so it pays to ask first. Train on more and more of the rows that you
# have, and plot both errors against the number of rows. This is a **learning curve**.
#
# **Predict.** Degree 11 gets 120 readings in place of 12. What happens to its *training* error?
#
# <details><summary>It stays at zero.</summary>
#
# > **Not so.** Twelve parameters can hit 12 noisy readings, but not 120.
# </details>
# <details><summary>It rises, and the model gets worse.</summary>
#
# > **Not so.** It does rise. But a model is judged on new readings, and there it gets far better.
# </details>
# <details><summary>It rises, but the model gets better.</summary>
#
# > **Right.** There are now too many readings to learn by heart, so the best that the model can do
# > is to follow the curve that they share.
# </details>
#
# ### Exercise: `learning_curve` (2 points)
#
# `sizes` is a list of one or more whole numbers, each from 1 to the number of training rows. For
# each size in turn:
#
# - Fit a model to the **first** `size` rows of `X_train` and `y_train`. `fit_function(X, y)`
#   returns its `w, b`. The check passes in a function of its own.
# - Measure that model's `typical_error(X, y, w, b)` twice: on the rows that it was fitted to, and
#   on the whole validation set.
#
# Return two lists, `train_errors, val_errors`, with one entry for each size.
#
# *Example.* Suppose that the fit always predicts the mean of the `y` that it was given. With
# `y_train = [2, 6, 9]`, `y_val = [5]` and `sizes = [1, 2]`, it predicts 2 and then 4. The result is
# `[0, 2], [3, 1]`.


# %% exercise="learning_curve" points=2
def learning_curve(X_train, y_train, X_val, y_val, sizes, fit_function):
    """Fit to the first rows, for each size. Return train_errors, val_errors."""
    # BEGIN SOLUTION
    train_errors, val_errors = [], []
    for size in sizes:
        X, y = X_train[:size], y_train[:size]
        w, b = fit_function(X, y)
        train_errors.append(typical_error(X, y, w, b))
        val_errors.append(typical_error(X_val, y_val, w, b))
    return train_errors, val_errors
    # END SOLUTION


# %%
def plain_fit(X, y):
    """The best fit, whether you pass lists or arrays."""
    return best_fit(X, np.array(y))


with needs("polynomial_features", "split_rows", "learning_curve"):
    counts = [12, 15, 20, 25, 30, 40, 50, 60, 80, 100, 120]
    for d in (1, 11):
        day_train, day_val, _ = day_sets(d)
        on_seen, on_unseen = learning_curve(*day_train, *day_val, counts, plain_fit)
        print(
            f"degree {d}, 120 readings: training {on_seen[-1]:.1f}, validation {on_unseen[-1]:.1f}"
        )
        plt_errors(counts, on_seen, on_unseen, "training readings", "°C", 6, f"Degree {d}")

# %% [markdown]
# The two pictures call for opposite cures. The line's errors are both high and close together, and
# more readings will not bring them down: it needs better features. Degree 11 starts with a huge
# gap, which data closes. With 120 readings it misses by 1.6 °C, and no model can expect to do
# better than the noise of 1.5. So a model is never too flexible in itself, only for the data that
# it has. **More data is the first cure.**
#
# ## 4. A price on large weights
#
# Often there is no more data. To swing through 12 readings, the wild curve needs huge weights that
# nearly cancel. So the second cure is to charge for them, with an **L2 penalty** in the cost:
#
# $$J = \frac{1}{2m} \sum_{i=0}^{m-1} e_i^2 \;+\; \frac{\lambda}{2} \sum_{j=0}^{n-1} w_j^2$$
#
# As ever, $e_i$ is sample $i$'s prediction minus its true value. The setting $\lambda$ (lambda) is
# the price: a weight must now earn its keep by lowering the errors. We write it `lam`, since Python
# has taken the word `lambda`. The bias goes free, because it only shifts the curve and cannot make
# it swing. A linear model with this cost is called **ridge regression**, and any such way of
# holding a model back is **regularisation**.
#
# **Predict.** What does the curve look like when lam is enormous?
#
# <details><summary>A flat line at 0 °C</summary>
#
# > **Not so.** That would happen if the bias were penalised too. It is free to go where the errors
# > are smallest.
# </details>
# <details><summary>The best sloping straight line</summary>
#
# > **Not so.** The weight of $x$ itself is penalised like all the others, so the slope goes too.
# </details>
# <details><summary>A flat line at the mean reading</summary>
#
# > **Right.** All the weights are squeezed to nearly 0. That leaves the bias, and the best constant
# > is the mean.
# </details>
#
# ### Exercise: `penalised_cost` (2 points)
#
# `X` has the shape `(m, n)`, with $m$ and $n$ from 1 up. `y` is a 1-D array of $m$ true values, `w`
# is one of $n$ weights, `b` is a number, and `lam` is a number from 0 up. The arrays may hold
# integers. Return $J$ as one number.
#
# *Example.* With `X = [[1, 0], [2, 1]]`, `y = [1, 9]`, `w = [3, -1]` and `b = 0`, the errors are
# $2$ and $-4$. With `lam = 4`, $J = (4 + 16) / 4 + 2 \cdot (9 + 1) = 25$.


# %% exercise="penalised_cost" points=2
def penalised_cost(X, y, w, b, lam):
    """Half the mean squared error, plus the L2 penalty on the weights."""
    # BEGIN SOLUTION
    errors = X @ w + b - y
    misfit = np.mean(errors**2) / 2
    penalty = lam / 2 * np.sum(w**2)
    return misfit + penalty
    # END SOLUTION


# %%
with needs("polynomial_features", "penalised_cost"):
    X_few, tamed = powers(x_few, 11), {}
    for price in (1, 0.001, 0):
        w_day, b_day = best_fit(X_few, y_few, price)
        tamed[f"lam {price}"] = powers(DAY, 11) @ w_day + b_day
        bill = np.asarray(penalised_cost(X_few, y_few, w_day, b_day, 0.001)).item()
        print(f"Fitted with lam {price}: the largest weight is {np.abs(w_day).max():,.0f}.")
        print(f"    At a price of 0.001, this model costs {bill:,.1f}.")
    plt_day(x_few, y_few, tamed)

# %% [markdown]
# All three curves have degree 11. The perfect fit needs a weight of about 750,000, so even at a
# price of 0.001 it is by far the most costly. The curve that is cheapest at that price looks like a
# day again. At a price of 1, the model underfits.
#
# `best_fit` works only for linear models, while a network needs the gradient. The slope of a sum is
# the sum of the slopes, and you know those of the first term from lab 4:
#
# $$\frac{\partial J}{\partial w_j} = \frac1m \sum_{i=0}^{m-1} e_i\,X_{i,j} \;+\; ?$$
#
# $$\frac{\partial J}{\partial b} = \frac1m \sum_{i=0}^{m-1} e_i \;+\; ?$$
#
# The penalty's slopes are yours to work out. Recall that the slope of $w^2$ is $2w$.
#
# **Predict.** A feature is 0 in every training row, and its weight starts at $-5$. What does
# descent do to that weight, with a small rate and a penalty?
#
# <details><summary>It shrinks it by the same share at every step.</summary>
#
# > **Right.** Only the penalty pulls on it, and the pull is in proportion to the weight. That is
# > why this penalty is also called *weight decay*.
# </details>
# <details><summary>It makes it more and more negative.</summary>
#
# > **Not so.** The penalty charges for the *square*, so $-6$ costs more than $-5$. Downhill is
# > towards 0, from either side.
# </details>
# <details><summary>Nothing, as the weight has no effect on the errors.</summary>
#
# > **Not so.** That holds without a penalty. The penalty has a slope whatever the data says.
# </details>
#
# ### Exercise: `penalised_gradient` (2 points)
#
# The arguments are those of `penalised_cost`. Return its slopes `(dj_dw, dj_db)`: a 1-D array of
# $n$ numbers, and one number.
#
# *Example.* For the last example with `lam = 0`, the result is `([-3, -2], -1)`. With `lam = 4` it
# is `([9, -6], -1)`.


# %% exercise="penalised_gradient" points=2
def penalised_gradient(X, y, w, b, lam):
    """The slopes (dj_dw, dj_db) of penalised_cost."""
    # BEGIN SOLUTION
    m = len(y)
    errors = X @ w + b - y
    dj_dw = X.T @ errors / m + lam * w
    dj_db = errors.sum() / m
    return dj_dw, dj_db
    # END SOLUTION


# %%
def stepper(X, y, alpha, lam):
    """A function that takes one step down your gradient, from any w and b."""

    def step(w, b):
        dj_dw, dj_db = penalised_gradient(X, y, np.array(w), b, lam)
        return w - alpha * np.array(dj_dw), b - alpha * np.asarray(dj_db).item()

    return step


with needs("polynomial_features", "penalised_gradient"):
    X_few = powers(x_few, 11)
    day_step, day_model = stepper(X_few, y_few, 0.5, 0.03), (np.zeros(11), 0.0)
    for _ in range(1000):
        day_model = day_step(*day_model)
    print("The first weights, by your descent:", day_model[0][:4].round(3))
    print("The first weights, by best_fit:    ", best_fit(X_few, y_few, 0.03)[0][:4].round(3))

# %% [markdown]
# Your descent ends just where the algebra does.
#
# ### Explore
#
# On the left is one model, and on the right are the errors of every degree. Guess the result of
# each experiment before you try it.
#
# 1. Press *Other readings* a few times at degree 9, and then at degree 3. Which curve depends more
#    on the readings that it happened to get?
# 2. At degree 11, add readings. About how many does it take to tame the curve?
# 3. Go back to 12 readings, tick *penalty*, and move lam from one end to the other. Which lam has
#    the lowest training error? Which has the lowest validation error?
# 4. With lam at 0.001, how much does it matter whether the degree is 5 or 11?

# %%
with needs("polynomial_features", "split_rows"):
    (x_seen, y_seen), (x_unseen, y_unseen), _ = three_sets(times, temperatures, shuffle, 40, 40)
    display(FitExplorer(x_seen, y_seen, x_unseen, y_unseen, polynomial_features, best_fit))

# %% [markdown]
# An overfitted curve changes wildly with its sample, since it is mostly a picture of that sample's
# noise. The training error always votes for the smallest lam, so it cannot be used to choose one.
# And with a good lam, spare powers do little harm.
#
# ## 5. Stop while you are ahead
#
# Now for real data: lab 4's penguins, whose mass we predict from three measurements. Real tables
# also have columns that are of no use, and nobody tells you which. To imitate that, we add 37
# columns of random numbers, and train on only 50 birds. The other 292 are held out, half for
# validation and half for the test. We standardise each column (subtract its mean, and divide by its
# spread), so that one rate suits them all. A penalty, too, is only fair to features that share one
# scale.
#
# *The data were collected and made available by Dr Kristen Gorman and the Palmer Station Long Term
# Ecological Research Program, and published as the Palmer penguins data set by Allison Horst,
# Alison Hill and Kristen Gorman, under the CC0 licence.*
#
# **Predict.** We descend from weights of zero, with no penalty. What does the validation error do?
#
# <details><summary>It falls at every step, as the rate is small.</summary>
#
# > **Not so.** A small rate makes the *training* cost fall at every step. Descent knows nothing of
# > the validation birds.
# </details>
# <details><summary>It falls, and then rises.</summary>
#
# > **Right.** Descent learns the strong pattern first. After that, it can only lower the cost by
# > finding accidents in the random columns.
# </details>
# <details><summary>It rises from the very first step.</summary>
#
# > **Not so.** The first steps mostly learn that long flippers mean heavy birds, which is true of
# > the validation birds too.
# </details>
#
# The third cure is **early stopping**: watch the validation error, and keep the model that did
# best. The error may wobble, so we do not give up at the first bad step. The number of bad steps in
# a row that makes us stop is the **patience**.
#
# ### Exercise: `stop_early` (3 points)
#
# `step_function(w, b)` takes one step and returns a new `w, b`. `error_function(w, b)` returns a
# model's validation error, a finite number. `patience` and `max_steps` are 1 or more.
#
# - Take steps from the given `w` and `b`, and measure the error **after** each one.
# - A step sets a *record* if its error is strictly lower than that of every earlier step. The start
#   is not measured, so the first step always sets one.
# - Stop as soon as `patience` steps in a row have set no record, or after `max_steps` steps.
#
# Return `best_w, best_b, errors`: the model of the last record, and a list of the errors of all the
# steps that you took.
#
# *Example.* Suppose that the errors would be `9, 7, 8, 5, 6, 5, 4`, and `patience` is 2. Steps 1, 2
# and 4 set records. Steps 5 and 6 do not, so you stop, and never see the 4. Return the `w` and `b`
# after step 4, and `[9, 7, 8, 5, 6, 5]`.


# %% exercise="stop_early" points=3
def stop_early(w, b, step_function, error_function, patience, max_steps):
    """Step until the error stops improving. Return best_w, best_b, errors."""
    # BEGIN SOLUTION
    errors, lowest, waited = [], np.inf, 0
    for _ in range(max_steps):
        w, b = step_function(w, b)
        error = error_function(w, b)
        errors.append(error)
        if error < lowest:
            lowest, waited = error, 0
            best_w, best_b = w, b
        else:
            waited += 1
        if waited == patience:
            break
    return best_w, best_b, errors
    # END SOLUTION


# %%
measured, masses = load_penguins()
dice = np.random.RandomState(1)
X_birds = np.column_stack([measured, dice.normal(size=(342, 37))])
bird_shuffle = dice.permutation(342)


def bird_sets():
    """The three sets, each standardised with the mean and spread of the training birds."""
    sets = three_sets(X_birds, masses, bird_shuffle, 146, 146)
    mean, std = sets[0][0].mean(axis=0), sets[0][0].std(axis=0)
    return [((X - mean) / std, y) for X, y in sets]


def bird_error(w, b):
    """A model's error on the validation birds."""
    return typical_error(*bird_sets()[1], w, b)


with needs("split_rows", "penalised_gradient", "stop_early"):
    bird_train, bird_val, _ = bird_sets()
    bird_step, bird_start = stepper(*bird_train, 0.1, 0.0), (np.zeros(40), bird_train[1].mean())
    w_kept, b_kept, watched = stop_early(*bird_start, bird_step, bird_error, 10, 500)
    print(f"Guessing the mean mass: {bird_error(*bird_start):.0f} g")
    kept_step = np.argmin(watched) + 1
    print(f"Stopped after {len(watched)} steps.")
    print(f"The model kept, from step {kept_step}: {bird_error(w_kept, b_kept):.0f} g")

    path = [bird_step(*bird_start)]  # What if we had gone on?
    for _ in range(499):
        path.append(bird_step(*path[-1]))
    on_seen = [typical_error(*bird_train, *point) for point in path]
    on_unseen = [typical_error(*bird_val, *point) for point in path]
    print(f"After 500 steps: {on_unseen[-1]:.0f} g")
    plt_errors(range(1, 501), on_seen, on_unseen, "step", "g", 1000, log=True, kept=kept_step)

# %% [markdown]
# The axis of steps is logarithmic, to show the early ones. You stopped after 21 steps and kept the
# model of step 11, which misses by 515 g. By step 500 the model is worse than guessing the mean
# mass for every bird, although its training error has fallen all the way. Stopping early works much
# like the penalty: weights that start at zero have had no time to grow large.
#
# ## 6. Choosing honestly
#
# The degree, lam and the number of steps are all settings (you will also hear *hyperparameters*).
# The recipe for choosing is the same for each: fit every candidate to the training set, choose on
# the validation set, and then measure the winner on the test set, once.
#
# **Predict.** The test error comes out worse than you hoped. You try other settings until it looks
# good. What have you got?
#
# <details><summary>A fair figure, since no model was fitted to the test rows</summary>
#
# > **Not so.** Descent never saw those rows, but you did. Choosing among models is a kind of
# > fitting too.
# </details>
# <details><summary>A second validation set, and no test set</summary>
#
# > **Right.** Those rows have now helped to choose the model. For a fair figure you need new ones.
# </details>
#
# ### Exercise: `choose_setting` (3 points)
#
# `settings` is a list of one or more candidates, in no special order. `fit_function(X, y, setting)`
# returns a model's `w, b`. Fit one model to the training set for each setting. The winner is the
# one with the lowest `typical_error` on the validation set, and there are no ties.
#
# Return `best, val_error, test_error`: the winning setting, its model's error on the validation
# set, and that same model's error on the test set.
#
# *Example.* Suppose that `settings = [0.1, 1, 10]` has the validation errors 7, 4 and 6, and would
# have the test errors 3, 5 and 8. The result is `1, 4, 5`, however tempting that 3 may be.


# %% exercise="choose_setting" points=3
def choose_setting(X_train, y_train, X_val, y_val, X_test, y_test, settings, fit_function):
    """Choose on the validation set, and test the winner. Return best, val_error, test_error."""
    # BEGIN SOLUTION
    val_error = np.inf
    for setting in settings:
        w, b = fit_function(X_train, y_train, setting)
        error = typical_error(X_val, y_val, w, b)
        if error < val_error:
            best, val_error, best_w, best_b = setting, error, w, b
    return best, val_error, typical_error(X_test, y_test, best_w, best_b)
    # END SOLUTION


# %%
def penalised_fit(X, y, setting):
    """The best fit with the setting as lam."""
    return best_fit(X, np.array(y), setting)


with needs("polynomial_features", "split_rows", "choose_setting"):
    prices = [0, 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10]
    _, day_val, day_test = day_sets(11)
    choice = choose_setting(powers(x_few, 11), y_few, *day_val, *day_test, prices, penalised_fit)
    print("12 readings: lam {:g}, validation {:.1f} °C, test {:.1f} °C".format(*choice))
    bird_train, bird_val, bird_test = bird_sets()
    choice = choose_setting(*bird_train, *bird_val, *bird_test, prices, penalised_fit)
    print("50 penguins: lam {:g}, validation {:.0f} g, test {:.0f} g".format(*choice))

# %% [markdown]
# The two problems need very different prices, so there is no lam to learn by heart. For the
# penguins, the penalty does about as well as stopping early did, and the figure to report is the
# test error, 520 g.
#
# There, validation and test agree, and the third set may seem a waste. But we had only 12
# candidates, and 146 birds to judge them. Now let 2000 candidates be judged by 8 birds. Each
# "model" has random weights, and only on the random columns, so none of them knows anything.

# %%
guesses = np.random.RandomState(0).normal(0, 80, (2000, 40))
guesses[:, :3] = 0


def blind_fit(X, y, setting):
    """The random weights with this number, and the mean mass as the bias."""
    return guesses[setting], np.mean(y)


with needs("split_rows", "choose_setting"):
    bird_train, (X_judges, y_judges), bird_test = bird_sets()
    entrants = list(range(2000))
    choice = choose_setting(
        *bird_train, X_judges[:8], y_judges[:8], *bird_test, entrants, blind_fit
    )
    print("Guess number {}: validation {:.0f} g, test {:.0f} g".format(*choice))

# %% [markdown]
# ### Written question (2 points)
#
# The winning guess has a lower validation error than you reached with early stopping or with the
# penalty, and none of the guesses was fitted to the validation birds. In two to four sentences,
# explain why its validation error is so low all the same, and why its test error does not suffer
# from the same fault.

# %% [markdown] question="why_a_test_set" points=2
# Each guess's error on 8 birds is partly luck, and we took the lowest of 2000, so we picked the
# guess that happened to suit those very birds. Choosing has fitted the validation set, and the luck
# does not carry over to other birds. The test birds had no part in the choice and judged only the
# winner, so their error is as likely to be unlucky as lucky.
#
# **Marking guide.** "The validation set is small" alone earns nothing: one guess, judged on 8
# birds, would have an unreliable error, but not one picked for being low.
#
# - (1) You say that the lowest of many chancy errors is selected for its luck on those birds.
# - (1) You say that the test birds took no part in the choice, so no luck was selected there.

# %% [markdown]
# ## 7. Leaks
#
# All of this rests on one thing: the held-out rows must be as new to the model as real future data.
# When something about them seeps into training, that is **leakage**. It raises no error, and it
# makes your figures look *better*, so nobody goes looking for it. Three kinds are common.
#
# - **A feature gives the answer away**, but will not be known in time: the dose of a medicine that
#   the vet worked out from the bird's mass.
# - **The data is prepared before it is split.** Whatever is learnt from data must be learnt from
#   the training rows alone. That is why `bird_sets` uses only their mean and spread.
# - **One individual has several rows**, and they land on both sides of the split.
#
# **Predict.** Through a slip in merging files, each of 40 penguins is in the table three times. We
# shuffle the 120 rows, hold out 30, and fit with no penalty. How does the validation error compare
# with the error on new birds?
#
# <details><summary>It is far too low.</summary>
#
# > **Right.** Nearly every held-out row has a twin in the training set, so learning by heart pays.
# </details>
# <details><summary>It is about right, since we shuffled.</summary>
#
# > **Not so.** Shuffling is just what scatters a bird's three rows over both sets.
# </details>
# <details><summary>It is too high, as the copies add noise.</summary>
#
# > **Not so.** A copy brings no new noise. It brings a question whose answer the model has seen.
# </details>
#
# Exact copies could be deleted, but three visits of one patient, or three photos of one face, leak
# in the same way. The cure is to hold out whole **groups**: all the rows of a bird, or none.
#
# ### Exercise: `split_by_group` (2 points)
#
# `groups` is a 1-D array of whole numbers: `groups[i]` is the label of the group that row `i`
# belongs to. `held_out` is a list of some of those labels, at least one and not all. Return
# `train, val`, two arrays or lists of **row numbers**, each in increasing order. `val` has the rows
# whose label is in `held_out`, and `train` has all the others.
#
# *Example.* `groups = [7, 4, 7, 9, 4, 2]` with `held_out = [9, 7]` gives `[1, 4, 5], [0, 2, 3]`.


# %% exercise="split_by_group" points=2
def split_by_group(groups, held_out):
    """Hold out all the rows of some groups. Return the row numbers train, val."""
    # BEGIN SOLUTION
    rows = np.arange(len(groups))
    is_held = np.isin(groups, held_out)
    return rows[~is_held], rows[is_held]
    # END SOLUTION


# %%
ringer = np.random.RandomState(4)
ringed, others = np.split(ringer.permutation(342), [40])
ring_numbers = np.repeat(ringed, 3)  # Which bird each of the 120 rows is.
row_shuffle = ringer.permutation(120)
X_merged, y_merged = X_birds[ring_numbers], masses[ring_numbers]

with needs("split_rows", "split_by_group"):
    splits = {
        "rows": [split_rows(np.roll(row_shuffle, 30 * k), 30, 0)[:2] for k in range(4)],
        "birds": [split_by_group(ring_numbers, ten.tolist()) for ten in np.split(ringed, 4)],
    }
    for unit, turns in splits.items():
        claimed, real = [], []
        for inside, outside in turns:
            merged_model = best_fit(X_merged[inside], y_merged[inside])
            claimed.append(typical_error(X_merged[outside], y_merged[outside], *merged_model))
            real.append(typical_error(X_birds[others], masses[others], *merged_model))
        print(f"Split by {unit}: validation errors", np.round(claimed))
        print(f"    Their mean is {np.mean(claimed):.0f} g. On new birds: {np.mean(real):.0f} g.")

# %% [markdown]
# Ten birds are few to judge by, so each quarter of the table took a turn at being held out, and we
# averaged the four errors. That is called **cross-validation**.
#
# Split by rows, the model seems to weigh penguins to the gram, except in the one turn that happened
# to hold out all three rows of a bird. It claims 66 g, and misses new birds by about 1800 g. Split
# by birds, it claims about 600 g and delivers about 700 g. That is a poor model, but now you know.
#
# The cure shows in how close the claim comes to the truth, and not in the drop from 1800 g to 700
# g. That drop has another cause. Split by rows, the model sees about 40 different birds and has 41
# parameters. It can only just hit them all, and swings as degree 11 did through 12 readings.
#
# ### Written question (2 points)
#
# A colleague has 5000 columns of genetic data on 100 penguins. She keeps the 20 columns that go
# most closely with the birds' masses. Then she splits the birds, fits to 70, and reports a test
# error on the other 30 that is far below that of guessing the mean. The cell below repeats her
# work, with columns of pure noise, and gets the same success. In two to four sentences, say where
# the leak is, how she should have worked, and what her test error would then have shown.

# %%
genes, gene_masses = np.random.RandomState(0).normal(size=(100, 5000)), masses[bird_shuffle[:100]]
closeness = np.abs((gene_masses - gene_masses.mean()) @ genes) / genes.std(axis=0)
X_genes = genes[:, np.argsort(closeness)[-20:]]
gene_model = best_fit(X_genes[:70], gene_masses[:70], 0.3)
gene_spread = np.sqrt(np.mean((gene_masses[70:] - gene_masses[:70].mean()) ** 2))
print(f"Her test error: {typical_error(X_genes[70:], gene_masses[70:], *gene_model):.0f} g")
print(f"Guessing the mean: {gene_spread:.0f} g")

# %% [markdown] question="find_the_leak" points=2
# She picked the columns with the masses of all 100 birds, so she kept those that happen to match
# the 30 test birds too, and those birds were no longer new. She should have split first, and picked
# the columns from the 70 training birds alone. As the columns are noise, her test error would then
# have been no better than guessing the mean.
#
# **Marking guide.** "She overfits" or "she has too many columns" alone earns nothing.
#
# - (1) You locate the leak: the test birds' masses helped to pick the columns.
# - (1) You split first and pick from the training birds alone, and expect the gain to vanish.

# %% [markdown]
# ## Recap
#
# - The training error says how well a model remembers. Only **new data** says what it has learnt.
# - If both errors are high, the model **underfits**. If there is a wide gap, it **overfits**. A
#   **learning curve** shows whether more data would close the gap.
# - An **L2 penalty** pulls every weight towards zero, and **early stopping** keeps the model that
#   validated best. Both give up some training error to do better on new data.
# - **Fit** on the training set, **choose** on the validation set, and **report** on the test set.
# - Split first, and keep groups together. If a result seems too good, look for a **leak**.
#
# In lab 10 you put this to work, on a network that reads handwriting.
#
# **Further reading**
#
# - Hastie, Tibshirani and Friedman, *The Elements of Statistical Learning*, second edition (2009),
#   chapter 7: assessing and choosing models. Section 7.10.2 is about your colleague's mistake.
# - Prechelt, "Early stopping - but when?", in *Neural Networks: Tricks of the Trade* (1998): rules
#   for when to stop.
# - Kapoor and Narayanan, "Leakage and the reproducibility crisis in machine-learning-based
#   science", Patterns 4(9), 2023: leaks in published work from 17 fields.

# %% [markdown]
# ## Before you hand in
#
# Choose *Kernel > Restart Kernel and Run All Cells*, and save the notebook. The next cell counts
# your points so far, and says what is left to do. Hand in the `.ipynb` file itself, not a PDF.

# %%
from gdutils import progress

progress()
