# %% [markdown]
# # Lab 4: Many features, many samples
#
# Can you weigh a penguin with a ruler? By the end of this lab your program will, from real
# measurements made in Antarctica. Real data brings two new troubles. It has several *features*,
# in units that have nothing to do with each other, and that can slow gradient descent to a crawl.
# And it may have so many samples that reading them all for one step is a waste. Each trouble has
# a short cure, and both cures are in daily use wherever models are trained.
#
# **By the end you can**
#
# - predict, and compute a gradient, with any number of features;
# - *standardise* features, say why it helps, and treat new inputs correctly;
# - train with shuffled *mini-batches*, and say what the batch size buys and what it costs.
#
# **You need** Python functions, loops and slices, and the ideas of cost, gradient and learning
# rate from lab 2 (there are reminders as we go). Allow 90 minutes.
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
from gdutils.data import make_houses

X_houses, y_houses = make_houses()

# %%
from IPython.display import display

from gdutils.data import load_penguins
from gdutils.explorers.scaling import BatchExplorer
from gdutils.plots.scaling import plt_costs, plt_features, plt_paths, plt_predictions

print("The shape of X_houses:", X_houses.shape)
print("The first three houses (floor area in m², bedrooms):", X_houses[:3], sep="\n")
print("Their prices, in $1000:", y_houses[:3])

# %% [markdown]
# ## 1. A weight for every feature
#
# We practise on 50 made-up houses, because with two features we can still draw what happens. The
# data is a table, or *matrix*, $X$ with one **row** for each of the $m$ samples and one **column**
# for each of the $n$ features. In NumPy, `X.shape` is `(m, n)`, `X[i]` is row $i$, `X[:, j]` is
# column $j$, and `X[i, j]` is the entry where they cross.
#
# Each feature gets a weight of its own, and there is still one bias. For sample $i$ we predict
#
# $$f_i = X_{i,0}\,w_0 + \dots + X_{i,n-1}\,w_{n-1} + b .$$
#
# Multiplying two lists of numbers pair by pair and adding up is called their **dot product**, and
# NumPy writes it `@`. If `u` is `[1, 2]` and `v` is `[10, 3]`, then `u * v` is `[10, 6]` but
# `u @ v` is `16`. With a matrix on the left, `@` takes the dot product with *every row* and gives
# one number for each. Code that handles whole arrays like this is called *vectorised*, and on
# large tables it is many times faster than a Python loop.
#
# Examples write arrays as lists, for short. To try one yourself, wrap each in `np.array(...)`.
#
# **Predict.** `X_houses` has the shape `(50, 2)`. How many weights does it need, and how many
# predictions come out?
#
# <details><summary>50 weights and 2 predictions</summary>
#
# > **Not so.** That mixes up rows and columns. The 50 rows are the houses, and the 2 columns are
# > their features.
# </details>
# <details><summary>2 weights and 50 predictions</summary>
#
# > **Right.** There is one weight for each feature, and one prediction for each house.
# </details>
# <details><summary>100 weights and 50 predictions</summary>
#
# > **Not so.** All houses share the same weights. That is what lets the model price a house that it
# > has never seen.
# </details>
#
# ### Exercise: `predict_many` (1 point)
#
# `X` is an array of shape `(m, n)`, with $m$ and $n$ from 1 up. `w` is a 1-D array of $n$ weights,
# and `b` is a number. The arrays may hold integers. Return a 1-D array of the $m$ predictions.
#
# *Example.* With `X = [[1, 2], [3, 4], [5, 0]]`, `w = [10, 3]` and `b = 1`, the result is
# `[17, 43, 51]`. The first of these is $1 \cdot 10 + 2 \cdot 3 + 1$.


# %% exercise="predict_many" points=1
def predict_many(X, w, b):
    """The prediction for every row of X."""
    # BEGIN SOLUTION
    return X @ w + b
    # END SOLUTION


# %%
with needs("predict_many"):
    plt_predictions(y_houses, predict_many(X_houses, np.array([3.0, 0.0]), 50.0), "price ($1000)")

# %% [markdown]
# Two weights gave 50 predictions, one dot for each house. A perfect model would put every dot on
# the dashed line. This guess pays 3 thousand dollars a square metre and ignores the bedrooms, and
# its *typical error* (the square root of the mean squared error) is 62 thousand. Change the
# weights in the cell above: can you get below 25? Then imagine doing that for a thousand features.
#
# ## 2. A slope for every weight
#
# As in lab 2, a sample's error is its prediction minus its true value, $e_i = f_i - y_i$, and the
# cost $J$ is half the mean of the squared errors. Raising $w_j$ a little changes the error $e_i$
# by $X_{i,j}$ times as much, so each weight's slope is the errors times *its own* feature,
# averaged over the samples:
#
# $$\frac{\partial J}{\partial w_j} = \frac1m \sum_{i=0}^{m-1} e_i\,X_{i,j}$$
#
# $$\frac{\partial J}{\partial b} = \frac1m \sum_{i=0}^{m-1} e_i$$
#
# The first sum is a dot product again, this time of the errors with a *column* of $X$. The
# *transpose* `X.T` may help: it is the same table with its columns turned into rows.
#
# **Predict.** Floor areas are about 100, and bedroom counts about 3. When all parameters are zero,
# which of the two weights has the steeper slope?
#
# <details><summary>The area's, by about 30 times.</summary>
#
# > **Right.** Both slopes use the same errors. One multiplies them by about 100, and the other by
# > about 3.
# </details>
# <details><summary>The bedrooms', by about 30 times.</summary>
#
# > **Not so.** One more bedroom may well be worth more than one more square metre. But a weight's
# > slope is the errors times its *feature*, and that feature is small.
# </details>
# <details><summary>Neither, since the errors are the same.</summary>
#
# > **Not so.** The errors are the same, but each slope multiplies them by its own feature.
# </details>
#
# ### Exercise: `gradient_many` (2 points)
#
# `X`, `w` and `b` are as before, and `y` is a 1-D array of the $m$ true values. The arrays may
# hold integers. Return `(dj_dw, dj_db)`: a 1-D array of $n$ slopes, and one number.
#
# *Example.* With `X`, `w` and `b` from the last example and `y = [14, 43, 57]`, the errors are
# $3$, $0$ and $-6$. So `dj_dw[0]` is $(3 \cdot 1 + 0 \cdot 3 - 6 \cdot 5) / 3 = -9$, and the whole
# result is `([-9, 2], -1)`.


# %% exercise="gradient_many" points=2
def gradient_many(X, y, w, b):
    """The slopes (dj_dw, dj_db) of the cost, with one entry of dj_dw for each weight."""
    # BEGIN SOLUTION
    m = len(y)
    errors = X @ w + b - y
    dj_dw = X.T @ errors / m
    dj_db = errors.sum() / m
    return dj_dw, dj_db
    # END SOLUTION


# %%
def my_gradient(X, y, w, b):
    """Your gradient, made to work whether your other functions use lists or arrays."""
    dj_dw, dj_db = gradient_many(np.asarray(X), np.asarray(y), np.asarray(w), b)
    return np.array(dj_dw), np.asarray(dj_db).item()


with needs("gradient_many"):
    print("dj_dw at zero:", my_gradient(X_houses, y_houses, np.zeros(2), 0.0)[0].round())

# %% [markdown]
# The slope for area is 33 times as steep as the one for bedrooms. That is not because area matters
# 33 times as much. It is because areas are bigger numbers, and in square feet the slope would be
# nearly eleven times as steep again. Let us see what that does to a descent.
#
# ## 3. One rate for all
#
# A step of gradient descent moves every parameter against its own slope, all at once and all with
# the same learning rate $\alpha$:
#
# $$w_j \leftarrow w_j - \alpha \, \frac{\partial J}{\partial w_j}$$
#
# $$b \leftarrow b - \alpha \, \frac{\partial J}{\partial b}$$
#
# Arithmetic on arrays works entry by entry, so one line can move all the weights.
#
# **Predict.** If alpha is small enough for the steep weight, what happens to the other one?
#
# <details><summary>It overshoots.</summary>
#
# > **Not so.** A step is alpha times the slope. A gentle slope makes it shorter, not longer.
# </details>
# <details><summary>It arrives at the same time.</summary>
#
# > **Not so.** That would take a rate for each weight. With one rate, the gentle direction loses a
# > far smaller share of its distance at each step.
# </details>
# <details><summary>It hardly moves.</summary>
#
# > **Right.** A tiny rate times a gentle slope is a very short step.
# </details>
#
# ### Exercise: `descend_many` (2 points)
#
# Start at `w`, a 1-D array of floats, and the number `b`. Take exactly `num_iters` steps (1 or
# more) with the rate `alpha`.
#
# - Get `(dj_dw, dj_db)` from `gradient_function(X, y, w, b)`. The check passes in a function of
#   its own, so a slip further up costs you nothing here.
# - Return two lists, `w_history, b_history`, with the weights and the bias **after** each step.
#   The start is not recorded, and the last entries are the trained model.
# - Beware: `w -= step` writes into the array, which the caller and your history may also hold.
#   `w = w - step` makes a new one.
#
# *Example.* From `w = [1, 2]` and `b = 0` with `alpha = 0.1`, suppose that the gradient is
# `([10, -10], 5)` and then `([0, 20], 5)`. Two steps return `[[0, 3], [0, 1]], [-0.5, -1]`.


# %% exercise="descend_many" points=2
def descend_many(X, y, w, b, alpha, num_iters, gradient_function):
    """Take num_iters steps downhill. Return w_history, b_history."""
    # BEGIN SOLUTION
    w_history, b_history = [], []
    for _ in range(num_iters):
        dj_dw, dj_db = gradient_function(X, y, w, b)
        w = w - alpha * dj_dw
        b = b - alpha * dj_db
        w_history.append(w)
        b_history.append(b)
    return w_history, b_history
    # END SOLUTION


# %% [markdown]
# A flat map has room for two weights, but not for the bias too. So we first measure every house
# from the average one, which has 100 m² and 3 bedrooms. The best weights then do not depend on the
# bias, and we can leave it off the map. Each grey *contour* joins points of equal cost, and the
# star marks the best weights. Beside the map is the cost after each step, on a *logarithmic* axis:
# each mark is ten times the one below.

# %%
X_centred = X_houses - np.array([100, 3])  # subtracts from every row

with needs("gradient_many", "descend_many"):
    crawl_rate = 0.0016
    crawl = descend_many(X_centred, y_houses, np.zeros(2), 0.0, crawl_rate, 100, my_gradient)
    plt_paths(X_centred, y_houses, {f"alpha {crawl_rate}": crawl})

# %% [markdown]
# The cost is a valley, and it is far narrower than it looks: compare the numbers on the two axes.
# The area's weight, `w[0]`, bounces from wall to wall, in zigzags so tight that they merge, and
# with alpha at 0.0017 it would diverge (try it). Yet that same rate is so small for the bedrooms'
# weight that 100 steps take it only a quarter of the way to the star. The bias is slower still, and
# two thirds of the cost is still there. No single rate suits them all.
#
# ## 4. Put the features on one scale
#
# The units were our choice, so we can choose better ones. For each column $j$, work out its
# **mean** $\mu_j$ (mu) and its spread, or **standard deviation**, $\sigma_j$ (sigma). Then
# describe each entry by how many spreads it lies above the mean:
#
# $$\mu_j = \frac1m \sum_{i=0}^{m-1} X_{i,j}$$
#
# $$\sigma_j = \sqrt{\frac1m \sum_{i=0}^{m-1} (X_{i,j} - \mu_j)^2}$$
#
# $$Z_{i,j} = \frac{X_{i,j} - \mu_j}{\sigma_j}$$
#
# This is **standardising**. Every column of $Z$ has mean 0 and spread 1, whatever its unit was.
# (Statisticians sometimes divide by $m - 1$ under the root. We divide by $m$, as `np.std` does.)
#
# Three pieces of NumPy help:
#
# - `np.sum`, `np.mean` and `np.std` take an `axis`. For `A = [[1, 2], [3, 4]]`, `np.sum(A)` is 10,
#   `np.sum(A, axis=0)` goes down each column to give `[4, 6]`, and `axis=1` gives `[3, 7]`.
# - Arithmetic between a matrix and one row of $n$ numbers uses that row on every row of the
#   matrix. This is *broadcasting*, and it is how we made `X_centred`.
# - `np.where(test, a, b)` chooses entry by entry: `np.where(v > 5, 5, v)` caps an array at 5.
#
# There is one trap. A column that never changes has no spread to divide by, and `std == 0` does
# not always find it, because computers round:

# %%
print("The spread of three equal numbers:", np.std([0.1, 0.1, 0.1]))

# %% [markdown]
# That is $1.4 \times 10^{-17}$: not a spread, only rounding noise.
#
# **Predict.** If we had measured area in square feet, which makes the numbers nearly eleven times
# as large, what would happen to that column of $Z$?
#
# <details><summary>It would be about eleven times as large.</summary>
#
# > **Not so.** The distances from the mean would be. But so would the spread by which we divide
# > them.
# </details>
# <details><summary>It would be just the same.</summary>
#
# > **Right.** The top and the bottom of the fraction grow by the same factor, which cancels.
# </details>
# <details><summary>It would be about an eleventh as large.</summary>
#
# > **Not so.** We would divide by a larger spread, but the distances from the mean would have grown
# > just as much.
# </details>
#
# ### Exercise: `standardize` (3 points)
#
# `X` has the shape `(m, n)`, with $m$ and $n$ from 1 up, and may hold integers. Return
# `Z, mean, std`. `Z` has the shape of `X`, and the other two are 1-D arrays of $n$ numbers.
#
# A column whose spread is below `1e-9` counts as **constant**. Its column of `Z` must be zeros
# (rounding noise is fine), and as its `std` you may return either 1 or that tiny spread. Every
# other column follows the formula exactly, however small its numbers are.
#
# *Example.* `X = [[1, 10, 7], [3, 50, 7]]` gives `Z = [[-1, -1, 0], [1, 1, 0]]`,
# `mean = [2, 30, 7]`, and `std = [1, 20, 1]` or `[1, 20, 0]`.


# %% exercise="standardize" points=3
def standardize(X):
    """Give every column mean 0 and spread 1. Return Z, mean, std."""
    # BEGIN SOLUTION
    mean = X.mean(axis=0)
    spread = X.std(axis=0)
    std = np.where(spread < 1e-9, 1.0, spread)
    Z = (X - mean) / std
    return Z, mean, std
    # END SOLUTION


# %%
with needs("standardize"):
    Z_houses, house_mean, house_std = map(np.array, standardize(X_houses))
    print("mean:", house_mean.round(2), " std:", house_std.round(2))
    plt_features(X_houses, Z_houses, ["floor area", "bedrooms"])

# %% [markdown]
# Drawn to scale, the houses were a thin streak far from zero. Now they are an even cloud around
# it, and nothing has been lost: with `mean` and `std` we could get every house back. In square
# feet the areas, their mean and their spread would all grow by the same factor, which cancels, so
# $Z$ would be the same. Here is the same descent on $Z$, with a rate over 300 times as large.

# %%
with needs("gradient_many", "descend_many", "standardize"):
    Z_houses = np.array(standardize(X_houses)[0])
    stride_rate = 0.5
    stride = descend_many(Z_houses, y_houses, np.zeros(2), 0.0, stride_rate, 20, my_gradient)
    print("w =", np.round(stride[0][-1], 1), " b =", np.round(stride[1][-1], 1))
    plt_paths(Z_houses, y_houses, {f"alpha {stride_rate}": stride})

# %% [markdown]
# The valley has become a nearly round bowl, and ten steps are enough. The lowest cost is the same
# as before, about 189: the best model is no better, only easier to find. Its weights have new
# units, though. Each is now the price of one *spread* of its feature, so 68.8 for 34.6 m² is about
# 2 thousand dollars a square metre.
#
# ### Written question (2 points)
#
# Before standardising, a friend suggests: "The bedrooms' weight is slow, so just raise alpha." In
# two to four sentences, explain why that fails, and what standardising changes so that one rate is
# enough. (Double-click the next cell to write in it.)

# %% [markdown] question="why_scaling_helps" points=2
# Both weights share one alpha. Areas vary over much larger numbers than bedroom counts, so the cost
# curves far more sharply along the area's weight, and a rate large enough to move the bedrooms'
# weight makes that one overshoot and diverge. Standardising gives both features the same spread, so
# the cost curves about equally in every direction, and a rate that is safe for one weight is also
# quick for the other.
#
# **Marking guide.** "The numbers get smaller" alone earns nothing.
#
# - (1) You explain why raising alpha fails: the weights share it, and the steep direction (the
#   area's weight) would diverge.
# - (1) You explain what standardising changes: with equal spreads, the bowl is about equally steep
#   in all directions.

# %% [markdown]
# ## 5. New houses, old ruler
#
# Three large houses come up for sale. Our weights were learnt on standardised features, so these
# houses must be standardised too. But with which mean and spread? The model learnt that a 0 in the
# first column means 100 m², and a 1 means 134.6 m². Those meanings must not change. So the `mean`
# and `std` of the **training data** are part of the model, and we keep them with the weights.
#
# **Predict.** Suppose that we standardised the three large houses with their *own* mean and spread.
# How would their prices come out, on average?
#
# <details><summary>Too low.</summary>
#
# > **Right.** Their own mean becomes 0, which the model reads as an average house of 100 m².
# </details>
# <details><summary>Too high.</summary>
#
# > **Not so.** They are large, but subtracting their own mean removes just that fact. They would
# > look ordinary.
# </details>
# <details><summary>Right, since they are standardised.</summary>
#
# > **Not so.** They would have mean 0 and spread 1, but on another ruler. The weights were learnt
# > for one on which 0 means 100 m².
# </details>
#
# ### Exercise: `standardize_new` (1 point)
#
# `X_new` has the shape `(k, n)`, with $k$ and $n$ from 1 up, and may hold integers. `mean` and
# `std` are 1-D arrays of $n$ numbers from the training data. Return `X_new` standardised with
# them, as an array of the same shape. Where `std` is below `1e-9`, the training column was
# constant: subtract its mean, but do not divide.
#
# *Example.* With `mean = [2, 30, 7]` and `std = [1, 20, 0]`, `X_new = [[5, 20, 9]]` gives
# `[[3, -0.5, 2]]`.


# %% exercise="standardize_new" points=1
def standardize_new(X_new, mean, std):
    """X_new on the scale of the training data, which had this mean and std."""
    # BEGIN SOLUTION
    divisor = np.where(std < 1e-9, 1.0, std)
    return (X_new - mean) / divisor
    # END SOLUTION


# %%
with needs("predict_many", "gradient_many", "descend_many", "standardize", "standardize_new"):
    Z_houses, house_mean, house_std = map(np.array, standardize(X_houses))
    stride = descend_many(Z_houses, y_houses, np.zeros(2), 0.0, 0.5, 20, my_gradient)
    for_sale = np.array([[130.0, 4.0], [140.0, 4.0], [150.0, 5.0]])
    for ruler, inputs in (
        ("the training data's statistics", standardize_new(for_sale, house_mean, house_std)),
        ("their own statistics", standardize(for_sale)[0]),
        ("no scaling at all", for_sale),
    ):
        prices = predict_many(np.array(inputs), np.array(stride[0][-1]), stride[1][-1])
        print(f"Prices with {ruler}:", np.round(prices))

# %% [markdown]
# Only the first line is right. Measured against each other, three large houses look like a small
# one, a middling one and a large one, and the smallest loses about half its value. Neither wrong
# line raises an error, which is why this slip is so often missed.
#
# ## 6. Why read everything before taking a step?
#
# So far, every step has used all the samples. With a million houses that is a lot of work for one
# step. But the gradient is an *average*, and an average can be estimated from a few samples picked
# at random, as in an opinion poll. The few that we use for one step are called a **batch**.
#
# | Name | Samples in a step | Each step is |
# |---|---|---|
# | batch (or full-batch) descent | all $m$ | exact, and dear |
# | **mini-batch** descent | a few, such as 32 | roughly right, and cheap |
# | **stochastic** gradient descent | 1 | very rough, and cheapest |
#
# To give every sample its turn, we shuffle the row numbers like a pack of cards, and deal them out
# into batches. One pass through the whole pack is an **epoch**. Shuffling matters because data is
# often sorted. Our houses are listed cheapest first, and a poll of the first eight would mislead.
#
# **Predict.** With 50 houses and batches of 8, how many steps are there in an epoch?
#
# <details><summary>6</summary>
#
# > **Not so.** Six batches hold only 48 houses. In an epoch, the last two get their turn as well.
# </details>
# <details><summary>7</summary>
#
# > **Right.** There are six full batches, and a short one with the two houses left over.
# </details>
# <details><summary>8</summary>
#
# > **Not so.** That is the number of houses in a batch. There is one step for each *batch*.
# </details>
# <details><summary>50</summary>
#
# > **Not so.** That would be one step for each house. The houses of a batch share a single step.
# </details>
#
# ### Exercise: `make_batches` (2 points)
#
# `order` is a 1-D array of the row numbers, of any length from 1, and is already shuffled.
# `batch_size` is a whole number from 1 up, and may exceed that length. Cut `order`, from the front,
# into pieces of `batch_size` numbers, and return a list of these arrays. Whatever is left over
# makes a shorter last batch. No batch may be empty.
#
# *Example.* `order = [3, 0, 4, 1, 2]` with `batch_size = 2` gives `[[3, 0], [4, 1], [2]]`.


# %% exercise="make_batches" points=2
def make_batches(order, batch_size):
    """The row numbers in order, cut into a list of batches."""
    # BEGIN SOLUTION
    starts = range(0, len(order), batch_size)
    return [order[start : start + batch_size] for start in starts]
    # END SOLUTION


# %%
# A generator made from a fixed seed gives the same "random" shuffles every time the cell runs.
shuffler = np.random.default_rng(1)
shuffles = [shuffler.permutation(50) for _ in range(30)]

with needs("make_batches"):
    for dealt in map(np.array, make_batches(shuffles[0], 8)):
        print(f"mean price {y_houses[dealt].mean():.0f} from the rows", dealt)
    print(f"mean price {y_houses.mean():.0f} from all 50")

# %% [markdown]
# That makes seven steps: six full batches, and a short one with the last two houses. Each batch's
# mean price is a rough estimate of the true mean, and its gradient is a rough estimate in just the
# same way.
#
# That cell used a new kind of index. With an array of row numbers, `y[rows]` picks out those
# entries, and `X[rows]` those rows. This is why we shuffle row numbers and not the data: the same
# numbers pick from both arrays, so every house keeps its own price.
#
# ## 7. One epoch
#
# **Predict.** Two runs read each house once, with the same small rate. Which gets nearer to the
# star: one exact step, or fifty rough ones?
#
# <details><summary>The exact step, as it is the best aimed.</summary>
#
# > **Not so.** It is well aimed, but it is only one short step, and covers about a tenth of the
# > way.
# </details>
# <details><summary>It is a tie, as both use the same data.</summary>
#
# > **Not so.** The exact step uses the *mean* of 50 gradients, while the rough run takes a whole
# > step for each of them.
# </details>
# <details><summary>The fifty rough steps.</summary>
#
# > **Right.** Each points roughly the right way, and their mistakes largely cancel.
# </details>
#
# ### Exercise: `run_epoch` (2 points)
#
# This is like `descend_many`, except that it takes one step for each entry of `batches`, in turn.
# `batches` is a list of one or more arrays of row numbers. For each step, give `gradient_function`
# only that batch's rows of `X` and `y`, with the current `w` and `b`. It averages over whatever it
# is given, so every batch, long or short, uses the same `alpha`. Return `w_history, b_history`, as
# they are after each step.
#
# *Example.* With `batches = [[2, 0], [1]]` you take two steps. The first uses rows 2 and 0. The
# second starts where the first ended, and uses row 1 (as a matrix with one row). Each history has
# two entries.


# %% exercise="run_epoch" points=2
def run_epoch(X, y, w, b, alpha, batches, gradient_function):
    """Take one step for each batch of row numbers. Return w_history, b_history."""
    # BEGIN SOLUTION
    w_history, b_history = [], []
    for rows in batches:
        dj_dw, dj_db = gradient_function(X[rows], y[rows], w, b)
        w = w - alpha * dj_dw
        b = b - alpha * dj_db
        w_history.append(w)
        b_history.append(b)
    return w_history, b_history
    # END SOLUTION


# %%
def epoch_on(X, y, alpha, batch_size):
    """A function that runs one epoch with these settings, given only a start and an order."""

    def one_epoch(w, b, order):
        batches = [np.array(batch) for batch in make_batches(order, batch_size)]
        ws, bs = run_epoch(X, y, np.array(w), b, alpha, batches, my_gradient)
        return list(map(np.array, ws)), list(bs)

    return one_epoch


with needs("gradient_many", "standardize", "make_batches", "run_epoch"):
    Z_houses = np.array(standardize(X_houses)[0])
    first_epochs = {
        f"batches of {k}": epoch_on(Z_houses, y_houses, 0.1, k)(np.zeros(2), 0.0, shuffles[0])
        for k in (1, 8, 50)
    }
    plt_paths(Z_houses, y_houses, first_epochs, epochs=1)

# %% [markdown]
# All three runs read each house exactly once, with alpha 0.1. The full batch takes one well-aimed
# step. Single houses send the weights staggering about, sometimes uphill, but the mistakes largely
# cancel, and the fifty steps arrive. (On a bowl this easy, the full batch could catch up by using a
# larger rate. On hard problems the rate is limited, and more steps for each epoch is a real gain.)
#
# ## 8. Many epochs
#
# Training is one epoch after another, each with a **fresh** shuffle, so that no house is always
# last and no batch keeps the same company. We make the shuffles beforehand and pass them in, which
# lets us repeat a run exactly.
#
# **Predict.** Batches of 1 won the first epoch. Which batch size has the lowest cost after thirty,
# if the rate stays fixed?
#
# <details><summary>1, which takes by far the most steps</summary>
#
# > **Not so.** More steps help on the way down. But at the bottom, these steps keep throwing the
# > weights about.
# </details>
# <details><summary>None: they all end at the bottom</summary>
#
# > **Not so.** All get near it, but only a run whose steps fade away can come to rest there.
# </details>
# <details><summary>50, the full batch</summary>
#
# > **Right.** It is slow, but thirty steps are enough on this bowl, and its steps shrink to nothing
# > at the bottom.
# </details>
#
# ### Exercise: `train_epochs` (2 points)
#
# `orders` is a list of one or more shuffles, one for each epoch. `epoch_function(w, b, order)` runs
# one epoch from `w` and `b`, like `one_epoch` above, and returns its two histories as lists.
#
# Run an epoch for each order in turn. The first starts at the given `w` and `b`, and every later
# one starts where the one before it ended. Return `w_history, b_history` for the whole run: two
# lists with one entry for each **step**, without the start.
#
# *Example.* If the first epoch's `b_history` is `[1, 4]`, the second epoch starts at `b = 4`. If
# that one gives `[6, 5]`, your `b_history` is `[1, 4, 6, 5]`. The weights go the same way.


# %% exercise="train_epochs" points=2
def train_epochs(w, b, orders, epoch_function):
    """Run one epoch for each order. Return w_history, b_history over all the steps."""
    # BEGIN SOLUTION
    w_history, b_history = [], []
    for order in orders:
        ws, bs = epoch_function(w, b, order)
        w_history.extend(ws)
        b_history.extend(bs)
        w, b = ws[-1], bs[-1]
    return w_history, b_history
    # END SOLUTION


# %%
def my_training(X, y, alpha, batch_size, orders, start=None):
    """All your pieces together, from the pair start = (w, b), or else from zero."""
    w, b = start or (np.zeros(X.shape[1]), 0.0)
    return train_epochs(w, b, orders, epoch_on(X, y, alpha, batch_size))


training = ("gradient_many", "standardize", "make_batches", "run_epoch", "train_epochs")

with needs(*training):
    Z_houses = np.array(standardize(X_houses)[0])
    long_runs = {
        f"batches of {k}": (Z_houses, my_training(Z_houses, y_houses, 0.2, k, shuffles))
        for k in (1, 8, 50)
    }
    plt_costs(y_houses, long_runs, epochs=30)

# %% [markdown]
# This time alpha is 0.2. Batches of 1 get down first, but they never settle: the cost keeps jumping
# about above the lowest one. The full batch is slow and smooth, and ends the lowest of all. Batches
# of 8 have most of the speed and little of the noise. Mini-batches have one more advantage:
# vectorised code handles eight rows in about the time of one. So they are the usual choice.
#
# ### Explore
#
# The explorer runs your functions on the 50 houses. Its two axes have the same scale, so you see
# the valley's true shape, and the bias starts at its best value, so that the map tells the whole
# story. Guess the result of each experiment before you try it.
#
# 1. Raise alpha until the run blows up. How near to the star did the best rate get?
# 2. Tick *standardise*, and do the same. How much larger can alpha be now?
# 3. Still standardised, set alpha near 0.2 and lower the batch size from 64 to 1. Why does nothing
#    change between 64 and 50? Why is 49 so much rougher than 50?
# 4. With batches of 1, start on the star. Do you stay there? What if you lower alpha?

# %%
with needs(*training):
    display(BatchExplorer(X_centred, standardize(X_houses)[0], y_houses, my_training))

# %% [markdown]
# With full batches, the largest stable rate goes from about 0.0017 to about 1.8, a thousand times
# as large. Any batch size from 50 up makes one batch of all the houses. A size of 49 leaves a last
# batch of one house, which gets a whole step to itself.
#
# ### Written question (2 points)
#
# At the star, the gradient of the cost is zero. In two to four sentences, explain why descent with
# batches of 1 does not stay there. Then name one change, other than using all the data at every
# step, that would keep it closer, and say what that change costs.

# %% [markdown] question="why_it_never_settles" points=2
# At the star, only the average of the houses' gradients is zero. The best model still has an error
# on each house, so each house's own gradient is not zero, and a step on that house alone pulls the
# weights away. A smaller alpha, or one that shrinks during training, makes those pulls shorter, at
# the price of slower progress.
#
# **Marking guide.** "It is random" alone earns nothing. Any one remedy will do, but only with its
# price.
#
# - (1) You give the cause: at the minimum only the mean of the houses' gradients is zero, and each
#   house's own is not.
# - (1) You give a remedy with its price: a smaller or shrinking rate (slower progress), larger
#   batches (more work for each step), or averaging the last steps (more steps to run).

# %% [markdown]
# ## 9. Weighing penguins
#
# Now for real data: the bill length, bill depth and flipper length of 342 penguins, in millimetres,
# from which we want their mass in grams. Your functions need no change for a third feature.
#
# A model should be judged on samples that it has not seen. So we train on 272 penguins picked at
# random, and put the other 70 aside as a **test set**. They take no part in training, not even in
# the mean and spread. We train three times, in batches of 16, each time with a rate that suits the
# features: as measured, only divided by their spreads, and fully standardised.
#
# **Predict.** Dividing alone gives every feature a spread of 1. Does subtracting the mean matter as
# well?
#
# <details><summary>Yes: without it, descent still crawls.</summary>
#
# > **Right.** A feature far from zero is nearly the same for every penguin, so its weight and the
# > bias do almost the same job. That makes a narrow valley.
# </details>
# <details><summary>Yes: without it, the best model is worse.</summary>
#
# > **Not so.** The best model is equally good either way, since the bias can make up for any shift.
# > What changes is how soon descent finds it.
# </details>
# <details><summary>No: the bias makes up for any shift.</summary>
#
# > **Not so.** In the end it can. But getting there means moving the bias and the weights together,
# > along a narrow valley.
# </details>

# %% [markdown]
# *The data were collected and made available by Dr Kristen Gorman and the Palmer Station Long Term
# Ecological Research Program, and published as the Palmer penguins data set by Allison Horst,
# Alison Hill and Kristen Gorman, under the CC0 licence.*

# %%
X_birds, y_birds = load_penguins()
bird_shuffler = np.random.default_rng(2)
seen, unseen = np.split(bird_shuffler.permutation(len(y_birds)), [272])
bird_orders = [bird_shuffler.permutation(len(seen)) for _ in range(30)]

with needs(*training):
    Z_birds, bird_mean, bird_std = map(np.array, standardize(X_birds[seen]))
    bird_runs = {
        name: (table, my_training(table, y_birds[seen], rate, 16, bird_orders))
        for name, table, rate in (
            ("as measured", X_birds[seen], 0.00002),
            ("only divided", X_birds[seen] / bird_std, 0.003),
            ("standardised", Z_birds, 0.05),
        )
    }
    plt_costs(y_birds[seen], bird_runs, epochs=30)

# %% [markdown]
# The mean matters. Every flipper is within about 30 mm of 200 mm, so unless the mean is subtracted,
# raising the flipper's weight does almost the same as raising the bias. That makes another narrow
# valley, which dividing does not remove. The first two runs drop into it at once, and then crawl.
# Only the standardised run reaches the dashed line. Now it faces the 70 penguins that it has never
# seen.

# %%
with needs(*training, "predict_many", "standardize_new"):
    Z_birds, bird_mean, bird_std = map(np.array, standardize(X_birds[seen]))
    learnt = my_training(Z_birds, y_birds[seen], 0.05, 16, bird_orders)
    w_birds, b_birds = np.array(learnt[0][-1]), learnt[1][-1]
    print("Weights for bill length, bill depth and flipper length:", w_birds.round())
    print(f"The spread of the test penguins' masses: {y_birds[unseen].std():.0f} g")
    Z_unseen = np.array(standardize_new(X_birds[unseen], bird_mean, bird_std))
    plt_predictions(y_birds[unseen], predict_many(Z_unseen, w_birds, b_birds), "mass (g)")

# %% [markdown]
# Guessing the average mass for every penguin would typically be wrong by the spread, about 800 g.
# Your model brings that down to about 350 g, with nothing but a ruler. And because its features
# share one scale, its weights can be compared: it relies almost wholly on the flipper.
#
# ## Recap
#
# - With several **features**, the data is a matrix, the weights are an array, and predictions and
#   slopes are **dot products**.
# - Features on different scales, or far from zero, make a narrow valley that no one rate suits.
#   **Standardising** each column makes it much rounder. Features that rise and fall together still
#   leave a valley, and lab 7 deals with those.
# - The training data's mean and spread are **part of the model**. New inputs use them too.
# - An **epoch** deals a fresh shuffle into **batches** and takes a step on each. Small batches give
#   more steps for the same reading, and noisier ones.
#
# **Further reading**
#
# - LeCun, Bottou, Orr and Müller, *Efficient BackProp* (1998): practical advice on shuffling,
#   scaling the inputs and choosing between stochastic and batch learning.
# - Goodfellow, Bengio and Courville, *Deep Learning*, sections 5.9 and 8.1.3: stochastic gradient
#   descent and mini-batches.
# - Gorman, Williams and Fraser, *Ecological Sexual Dimorphism and Environmental Variability within
#   a Community of Antarctic Penguins (Genus Pygoscelis)*, PLoS ONE 9(3), 2014: the source study.

# %% [markdown]
# ## Before you hand in
#
# Choose *Kernel > Restart Kernel and Run All Cells*, and save the notebook. The next cell counts
# your points so far, and says what is left to do. Hand in the `.ipynb` file itself, not a PDF.

# %%
from gdutils import progress

progress()
