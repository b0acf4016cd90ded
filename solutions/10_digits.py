# %% [markdown]
# # Lab 10: Read handwriting
#
# In this last lab you teach a network to read digits that real people wrote. It is the network of
# lab 8, grown from 13 parameters to 2,410. A node for every number would be far too slow, so you
# write the backward pass with whole arrays. Then it learns in about a second.
#
# **By the end you can**
#
# - turn scores into probabilities for many classes with *softmax*, and charge for them;
# - write backpropagation as a few matrix products, and test it against numerical slopes;
# - train a network that reads over 95% of digits that it has never seen, and study the rest.
#
# **You need** mini-batches (lab 4), the cross-entropy (lab 5), the backward pass (lab 8), and
# training, validation and test sets (lab 9). Allow 90 minutes.
#
# **How it works.** Run each cell with Shift+Enter. In an exercise, put your code in place of
# `raise NotImplementedError()`, run the cell, and run the `check` below it. If you are stuck, run
# `hint("name_of_the_exercise")` in a new cell. Grading uses new numbers of the same kinds as the
# checks, so write functions that work from their arguments. The checks use tiny tables, so take
# every size from the arguments' shapes. Return NumPy arrays, and leave the arrays that you are
# given as they are.
#
# At each **Predict**, settle on one answer, and then click it (or reach it with Tab and press
# Enter) to see whether it holds. Predictions carry no points.

# %% setup="imports"
import numpy as np

from gdutils import check, hint, needs

# %%
from gdutils.data import load_digits
from gdutils.plots.curves import plt_curves
from gdutils.plots.digits import plt_confusion, plt_digits, plt_hidden_weights, plt_opinion

# %% [markdown]
# ## 1. The digits
#
# Thirteen people wrote these 1,797 digits on paper forms. Each was scanned and shrunk to 8 by 8
# pixels, and a pixel says how much ink it holds, from 0 to 16. We lay the 64 pixels out in one row
# and divide by 16. So an image is a sample with 64 features, and its *label* is the digit.
#
# Before anything else, we split the data. The network learns from the training set, we watch it on
# the validation set, and the test set stays shut until section 7.
#
# *The data is "Optical Recognition of Handwritten Digits" by E. Alpaydin and C. Kaynak (1998), from
# the [UCI Machine Learning Repository](https://doi.org/10.24432/C50P49), under the licence
# [CC BY 4.0](https://creativecommons.org/licenses/by/4.0/).*

# %%
all_images, all_labels = load_digits()
three_sets = np.split(np.random.RandomState(0).permutation(len(all_labels)), [1197, 1497])
train_images, val_images, test_images = (all_images[picked] / 16 for picked in three_sets)
train_labels, val_labels, test_labels = (all_labels[picked] for picked in three_sets)
print(
    "training:", train_images.shape, " validation:", val_images.shape, " test:", test_images.shape
)
_ = plt_digits(train_images[:30], train_labels[:30], "Thirty training images, with their labels")

# %% [markdown]
# ## 2. Ten answers at once
#
# The neuron of lab 5 gave one score, and the sigmoid made it the probability of "yes". Now there
# are $k = 10$ classes, so the network gives ten scores $z_0, \dots, z_9$ for each image.
# **Softmax** turns them into probabilities. The exponential makes each one positive, and the
# division makes them add up to 1:
#
# $$p_j = \frac{e^{z_j}}{e^{z_0} + e^{z_1} + \dots + e^{z_{k-1}}}$$
#
# **Predict.** You add 100 to all ten scores of an image. What happens to its probabilities?
#
# <details><summary>They become more nearly equal.</summary>
#
# > **Not so.** The scores do look more alike. But the exponential turns an added number into a
# > factor, and here that factor is the same for all.
# </details>
# <details><summary>They stay exactly as they were.</summary>
#
# > **Right.** Every exponential is multiplied by $e^{100}$, above the line and below it, so it
# > cancels. Only the *differences* between scores matter.
# </details>
# <details><summary>The highest moves closer to 1.</summary>
#
# > **Not so.** That happens if you *multiply* the scores by 100, which widens the gaps between
# > them.
# </details>
#
# Large scores need care, because `np.exp(1000)` overflows. As in lab 6, subtract an image's highest
# score from all its scores first. Then the largest exponential is exactly 1.
#
# We handle many images at once, in a table `Z` with one row for each. `Z.sum(axis=1)` adds along
# each row, and gives the shape `(m,)`. `Z.sum(axis=1, keepdims=True)` gives the same numbers as a
# column, of shape `(m, 1)`, which NumPy can stretch across the rows of `Z`. `Z.max` works alike.
#
# ### Exercise: `softmax` (2 points)
#
# `Z` has the shape `(m, k)`: `k` scores for each of `m` images. Return the probabilities, in the
# same shape. Scores may be as large as $\pm 2000$, and one row's may be far from another's.
#
# *Example.* The rows `[0, 1]` and `[1000, 1000]` become `[0.269, 0.731]` and `[0.5, 0.5]`, to three
# decimals. Do not round yours.


# %% exercise="softmax" points=2
def softmax(Z):
    """Each row of scores as probabilities that add up to 1."""
    # BEGIN SOLUTION
    E = np.exp(Z - Z.max(axis=1, keepdims=True))
    return E / E.sum(axis=1, keepdims=True)
    # END SOLUTION


# %% [markdown]
# The cost is the **cross-entropy** of lab 5. An image is charged $-\ln p$, where $p$ is the
# probability that its *true* class got. That is 0 for $p = 1$, and it grows without limit as $p$
# nears 0. With $P$ for the table of probabilities and $y_i$ for the label of image $i$,
#
# $$J = -\frac1m \sum_{i=0}^{m-1} \ln P_{i,\,y_i}$$
#
# **Predict.** A network knows nothing yet, and gives each of the ten digits the same probability.
# What is its cost?
#
# <details><summary>0.69</summary>
#
# > **Not so.** That is $-\ln \frac12$, the cost of knowing nothing about *two* classes.
# </details>
# <details><summary>0.9</summary>
#
# > **Not so.** That is the share of images that guessing gets wrong. The cost is a logarithm.
# </details>
# <details><summary>2.3</summary>
#
# > **Right.** The true class gets $\frac1{10}$, and $-\ln \frac1{10} = 2.303$. A new network should
# > cost about this much, which makes a handy first test.
# </details>
# <details><summary>23</summary>
#
# > **Not so.** That charges all ten classes. Only the true one is charged.
# </details>
#
# ### Exercise: `cross_entropy` (1 point)
#
# `P` holds probabilities, in the shape `(m, k)`. `y` holds the `m` labels, as integers from 0 to
# `k - 1`. Return $J$ as one number. A wrong class may have the probability 0, but the true one
# never.
#
# Two lists of indices pick one entry for each pair: `P[[0, 1], [2, 0]]` holds `P[0, 2]` and
# `P[1, 0]`.
#
# *Example.* If the rows of `P` are `[0.2, 0.3, 0.5]` and `[0.1, 0.9, 0]`, and `y` is `[2, 0]`, the
# cost is $-(\ln 0.5 + \ln 0.1) / 2 = 1.498$.


# %% exercise="cross_entropy" points=1
def cross_entropy(P, y):
    """The mean charge for the probabilities P, if the true classes are y."""
    # BEGIN SOLUTION
    right = P[np.arange(len(y)), y]
    return -np.mean(np.log(right))
    # END SOLUTION


# %% [markdown]
# ## 3. Forwards
#
# The network has 64 inputs, a hidden layer of 32 tanh neurons, and 10 scores. One neuron computes
# `X @ w + b` for all images, as in lab 4. Put the weights of many neurons side by side, **one
# column for each neuron**, and a single matrix product computes the whole layer:
#
# $$H = \tanh(X\,W_1 + b_1)$$
#
# $$Z = H\,W_2 + b_2$$
#
# | | `X` | `W1` | `b1` | `H` | `W2` | `b2` | `Z` |
# |---|---|---|---|---|---|---|---|
# | shape | (m, 64) | (64, 32) | (32,) | (m, 32) | (32, 10) | (10,) | (m, 10) |
#
# A matrix product of the shapes `(m, n)` and `(n, k)` has the shape `(m, k)`. The two inner sizes
# must agree, and the product adds over them. NumPy then adds the biases to every row.
#
# We keep the four arrays in one list, `params`. The weights start random, for the reason that you
# found in lab 8. They also start small, and the smaller the more inputs a neuron has, so that tanh
# does not begin on its flat ends.


# %% setup="new_params"
def new_params(inputs, hidden, classes, rng):
    """The list [W1, b1, W2, b2] for a new network. rng is a NumPy random generator."""
    return [
        rng.normal(size=(inputs, hidden)) / np.sqrt(inputs),
        np.zeros(hidden),
        rng.normal(size=(hidden, classes)) / np.sqrt(hidden),
        np.zeros(classes),
    ]


# %% [markdown]
# ### Exercise: `network_forward` (1 point)
#
# `X` has one row for each image, and `params` is `[W1, b1, W2, b2]`. Return `H` and `Z`, in that
# order. `Z` holds the plain scores, with no softmax.
#
# *Example.* With `X = [[1, 2]]`, `W1 = [[3], [-1]]`, `b1 = [-0.5]`, `W2 = [[2, -2]]` and
# `b2 = [1, 0]`, `H` is `[[0.462]]`, which is $\tanh 0.5$, and `Z` is `[[1.924, -0.924]]`.


# %% exercise="network_forward" points=1
def network_forward(X, params):
    """The hidden layer's outputs H and the scores Z, each with one row for each image."""
    # BEGIN SOLUTION
    W1, b1, W2, b2 = params
    H = np.tanh(X @ W1 + b1)
    Z = H @ W2 + b2
    return H, Z
    # END SOLUTION


# %%
def scores_of(images, params):
    return np.asarray(network_forward(images, params)[1])


def probabilities_of(images, params):
    return np.asarray(softmax(scores_of(images, params)))


def cost_of(images, labels, params):
    return np.asarray(cross_entropy(probabilities_of(images, params), labels)).item()


def accuracy_of(images, labels, params):
    """The share of images whose highest score is that of the true digit."""
    return np.mean(scores_of(images, params).argmax(axis=1) == labels)


untrained = new_params(64, 32, 10, np.random.RandomState(1))
forwards = ("softmax", "cross_entropy", "network_forward")
with needs(*forwards):
    print(f"cost {cost_of(train_images, train_labels, untrained):.2f}")
    print(f"accuracy {accuracy_of(train_images, train_labels, untrained):.1%}")
    plt_opinion(val_images[0], probabilities_of(val_images[:1], untrained), "Before training")

# %% [markdown]
# The cost is near 2.3. Blind guessing would get 10% right, and these random weights happen to do
# even worse. Now we need slopes.
#
# ## 4. Backwards
#
# We write `dZ` for the gradient of the cost for `Z`: a table that holds, for each entry of `Z`, the
# slope of $J$ for that entry. `dW1` and the others are named alike. **A gradient always has the
# shape of the thing that it belongs to.**
#
# The way back starts at the scores. Put softmax into one image's charge, and it becomes
# $\ln(e^{z_0} + e^{z_1} + \dots) - z_y$. The slope of the first term for $z_j$ is $p_j$, as you saw
# in lab 6. The second term takes off 1, for the true class only. So let $Y$ be a table of zeros
# with a single 1 in each row, in the column of the true class. Such rows are called *one-hot*. Then
#
# $$dZ = \frac{P - Y}{m}$$
#
# Once more the slope is "prediction minus target". The $1/m$ comes from the mean in $J$. It enters
# here, and nowhere else.
#
# ### Exercise: `score_gradient` (2 points)
#
# `P` and `y` are as in `cross_entropy`. Return `dZ`. A batch need not hold every class.
#
# *Example.* If the rows of `P` are `[0.2, 0.3, 0.5]` and `[0.1, 0.9, 0]`, and `y` is `[2, 0]`, the
# rows of `dZ` are `[0.1, 0.15, -0.25]` and `[-0.45, 0.45, 0]`.


# %% exercise="score_gradient" points=2
def score_gradient(P, y):
    """The slope of the cost for each score, from the probabilities that the scores gave."""
    # BEGIN SOLUTION
    Y = np.zeros(P.shape)
    Y[np.arange(len(y)), y] = 1
    return (P - Y) / len(y)
    # END SOLUTION


# %% [markdown]
# Next comes a layer. Call its input $A$, so that $Z = A\,W + b$. One entry of that is
#
# $$Z_{ic} = \sum_j A_{ij}\,W_{jc} + b_c$$
#
# for the image $i$, the inputs $j$ and the output $c$. The rules are those of lab 8: in a product,
# the local slope for one factor is the other factor, and where routes meet, we add. The input
# $A_{ij}$ feeds every output of its own image. The weight $W_{jc}$ feeds one output of every image.
# So
#
# $$dA_{ij} = \sum_c dZ_{ic}\,W_{jc}$$
#
# $$dW_{jc} = \sum_i A_{ij}\,dZ_{ic}$$
#
# Each of these sums is a matrix product, once you have *transposed* one of its tables: `W.T` is `W`
# with rows and columns swapped. Let the shapes guide you. If all the sizes differ, only one way
# fits.
#
# **Predict.** A batch has 50 images and the layer has 10 outputs, so `dZ` has the shape (50, 10).
# How do you get `db` from it?
#
# <details><summary>Add up each column.</summary>
#
# > **Right.** Each of the 10 biases is added to one output of all 50 images, with the local
# > slope 1. Its 50 shares meet, so they add.
# </details>
# <details><summary>Add up each row.</summary>
#
# > **Not so.** That gives 50 numbers, one for each image. There are 10 biases, which all images
# > share.
# </details>
# <details><summary>Take the mean of each column.</summary>
#
# > **Not so.** The shape would be right. But the $1/m$ is in `dZ` already, so this would divide by
# > 50 twice.
# </details>
#
# ### Exercise: `layer_backward` (3 points)
#
# A layer has computed `Z = A @ W + b`, with `A` of shape `(m, n)`, `W` of shape `(n, k)` and `b` of
# shape `(k,)`. Given `dZ`, return `dA`, `dW` and `db`, in that order.
#
# *Example.* With `A = [[1, 2], [3, 4]]`, `W = [[5], [6]]` and `dZ = [[1], [10]]`, you return
# `dA = [[5, 6], [50, 60]]`, `dW = [[31], [42]]` and `db = [11]`.


# %% exercise="layer_backward" points=3
def layer_backward(A, W, dZ):
    """The gradients for A, W and b of the layer Z = A @ W + b."""
    # BEGIN SOLUTION
    dA = dZ @ W.T
    dW = A.T @ dZ
    db = dZ.sum(axis=0)
    return dA, dW, db
    # END SOLUTION


# %% [markdown]
# Forwards, the network is a layer, tanh, and another layer. Go through the same three in reverse,
# and hand each one the gradient that the one before has returned. tanh works on each entry alone.
# As in lab 8, its local slope is 1 minus the square of its result, and that result is `H`.
#
# **Predict.** Suppose that you forget tanh on the way back. Which gradients come out wrong?
#
# <details><summary>All four</summary>
#
# > **Not so.** A slip spoils only what is computed after it, and the way back reaches the second
# > layer before it reaches tanh.
# </details>
# <details><summary>Those of W2 and b2</summary>
#
# > **Not so.** They come after tanh on the way *forwards*. On the way back, they are finished
# > before it.
# </details>
# <details><summary>Those of W1 and b1</summary>
#
# > **Right.** Only their route to the cost leads through tanh. So if a test finds one layer right
# > and the one below it wrong, look between the two.
# </details>
#
# ### Exercise: `network_backward` (3 points)
#
# `X` and `params` went into the forward pass, `H` came out of it, and `dZ` is the gradient for its
# scores. Return the list `[dW1, db1, dW2, db2]`. Use your `layer_backward` for each layer, so get
# that one right first.
#
# *Example.* With `X = [[1, 2]]`, `H = [[0.5]]`, `W2 = [[2, -2]]` and `dZ = [[-0.1, 0.1]]`, the
# gradient for `H` is `[[-0.4]]`, and tanh's local slope is 0.75. You return
# `dW1 = [[-0.3], [-0.6]]`, `db1 = [-0.3]`, `dW2 = [[-0.05, 0.05]]` and `db2 = [-0.1, 0.1]`.


# %% exercise="network_backward" points=3
def network_backward(X, H, dZ, params):
    """The gradients [dW1, db1, dW2, db2], in the order and the shapes of params."""
    # BEGIN SOLUTION
    W1, _, W2, _ = params
    dH, dW2, db2 = layer_backward(H, W2, dZ)
    before_tanh = dH * (1 - H**2)
    _, dW1, db1 = layer_backward(X, W1, before_tanh)
    return [dW1, db1, dW2, db2]
    # END SOLUTION


# %% [markdown]
# ## 5. Test the gradient
#
# The next cell joins your parts into one function, from a batch to its gradient.


# %% setup="network_gradient"
def network_gradient(X, y, params):
    """The gradients [dW1, db1, dW2, db2] of the cost on the images X with the labels y."""
    X, y, params = np.asarray(X), np.asarray(y), [np.asarray(array) for array in params]
    H, Z = network_forward(X, params)
    P = softmax(np.asarray(Z))
    dZ = score_gradient(np.asarray(P), y)
    slopes = network_backward(X, np.asarray(H), np.asarray(dZ), params)
    return [np.asarray(slope) for slope in slopes]


# %% [markdown]
# A wrong gradient often still trains, only worse, so a falling cost proves little. Outside this
# course there is no `check`, but there is always the central difference of lab 5. It nudges one
# parameter at a time and needs only the cost, so it shares no code with your backward pass.


# %%
def nudged_gradient(images, labels, params, h=1e-4):
    params = [array.copy() for array in params]
    slopes = [np.zeros(array.shape) for array in params]
    for array, slope in zip(params, slopes, strict=True):
        for place, value in np.ndenumerate(array.copy()):
            array[place] = value + h
            above = cost_of(images, labels, params)
            array[place] = value - h
            below = cost_of(images, labels, params)
            array[place] = value
            slope[place] = (above - below) / (2 * h)
    return slopes


def report_gaps(ours, theirs):
    for name, one, other in zip(["W1", "b1", "W2", "b2"], ours, theirs, strict=True):
        largest, gap = np.abs(one).max(), np.abs(one - other).max()
        print(
            f"{name}: {one.size:4} slopes, the largest {largest:.3f}, differ by at most {gap:.0e}"
        )


five = train_images[:5], train_labels[:5]
both_ways = (*forwards, "score_gradient", "layer_backward", "network_backward")
with needs(*both_ways):
    report_gaps(network_gradient(*five, untrained), nudged_gradient(*five, untrained))

# %% [markdown]
# All 2,410 slopes agree, with gaps that are tiny beside the slopes themselves. Nudging took 4,820
# forward passes, and your code took one pass each way. So we test by nudging, once and on a small
# batch, and we train by backpropagation.
#
# ## 6. Train it
#
# An *epoch* is one trip through the shuffled training set, with a step for each mini-batch, as in
# lab 4. The only news is that a step now moves four arrays.
#
# ### Exercise: `network_epoch` (2 points)
#
# `order` holds the row numbers of `X` and `y`, shuffled. Cut it into batches of `batch_size`, from
# the front; the last may be shorter. For each batch, call
# `gradient_function(X_batch, y_batch, params)` with the newest parameters. It returns a list of
# four gradients. Move each array against its gradient, by `alpha` times that gradient.
#
# Return the final parameters as a **new list of new arrays**, so that whoever calls you can keep an
# earlier network, as early stopping does. The check uses a made-up gradient function, so a slip
# further up costs you nothing here.
#
# *Example.* With `order = [4, 0, 3, 1, 2]` and `batch_size = 2` you take three steps, on the rows
# `[4, 0]`, `[3, 1]` and `[2]`. If every slope is always 1 and `alpha` is 0.1, every parameter ends
# 0.3 lower.


# %% exercise="network_epoch" points=2
def network_epoch(X, y, params, order, batch_size, alpha, gradient_function):
    """The parameters after one step for each mini-batch."""
    # BEGIN SOLUTION
    for start in range(0, len(order), batch_size):
        rows = order[start : start + batch_size]
        slopes = gradient_function(X[rows], y[rows], params)
        params = [p - alpha * slope for p, slope in zip(params, slopes, strict=True)]
    return params
    # END SOLUTION


# %% [markdown]
# We train for 40 epochs, with batches of 50 and the rate 0.5. We keep the network of each epoch,
# and in the end take the one with the lowest validation cost.
#
# **Predict.** The network has 2,410 parameters, and only 1,197 images to learn from. How will it do
# on the validation images?
#
# <details><summary>Little better than guessing, as it will memorise.</summary>
#
# > **Not so.** It has room to memorise, so we must measure. But from small weights, descent finds
# > what the sevens have in common long before it learns their quirks.
# </details>
# <details><summary>Well, but worse than on its training images.</summary>
#
# > **Right.** It gets nearly every training image right, and a few new ones in a hundred wrong.
# > That gap is the overfitting of lab 9, in a mild form.
# </details>
# <details><summary>Just as well as on its training images.</summary>
#
# > **Not so.** The weights were fitted to the training images, quirks and all, so those flatter the
# > network.
# </details>

# %%
everything = (*both_ways, "network_epoch")
with needs(*everything):
    shuffler, networks = np.random.RandomState(2), [untrained]
    for _ in range(40):
        shuffle = shuffler.permutation(len(train_labels))
        networks.append(
            network_epoch(
                train_images, train_labels, networks[-1], shuffle, 50, 0.5, network_gradient
            )
        )
    watched = {"training": (train_images, train_labels), "validation": (val_images, val_labels)}
    costs = {name: [cost_of(*data, each) for each in networks] for name, data in watched.items()}
    best_epoch = np.argmin(costs["validation"])
    trained = networks[best_epoch]
    print("The validation cost is lowest after epoch", best_epoch)
    for name, data in watched.items():
        print(f"{name} accuracy: {accuracy_of(*data, trained):.1%}")
    plt_curves(np.arange(41), costs, "epochs", "cost J", "Learning to read", log="y")
    plt_opinion(val_images[0], probabilities_of(val_images[:1], trained), "After training")

# %% [markdown]
# **Your network reads handwriting.** The axis of costs is logarithmic, to show the small ones. The
# training cost goes on falling, while the validation cost flattens: less and less of what it learns
# carries over. It has not turned upwards yet, so here early stopping keeps the last network.
#
# What has it learnt? A hidden neuron has one weight for each pixel, so we can draw its weights as
# an image. Below is how far training has moved them, for the neurons numbered 0 to 31. Ink on a
# blue pixel now raises that neuron more, and ink on an orange one lowers it.

# %%
with needs(*everything):
    plt_hidden_weights(trained[0] - untrained[0], "What each hidden neuron has learnt to look for")

# %% [markdown]
# Hardly any of these looks like a digit. Each neuron weighs a few strokes against a few others, and
# the second layer combines their votes. The left and right edges are pale: there is almost never
# ink there, and a weight whose input is 0 has the slope 0.
#
# ## 7. The digits that it gets wrong
#
# All our choices are made, so we may open the test set. One number would not say *what* goes wrong.
# A **confusion matrix** does: it counts how often each digit was read as each digit.
#
# ### Exercise: `confusion_matrix` (2 points)
#
# `Z` holds scores, in the shape `(m, k)`, and `y` the `m` true labels. The network's guess for an
# image is the class with the highest score (there are no ties). Return a table of shape `(k, k)`.
# Its entry in row `a` and column `b` counts the images whose **true class is `a`** and whose
# **guess is `b`**. `np.argmax` gives the place of the highest number, and takes an `axis`.
#
# *Example.* If the rows of `Z` are `[1, 3]`, `[0, 2]` and `[5, 4]`, the guesses are 1, 1 and 0.
# With `y = [0, 0, 0]`, you return `[[1, 2], [0, 0]]`.


# %% exercise="confusion_matrix" points=2
def confusion_matrix(Z, y):
    """How often each true class (the row) is read as each class (the column)."""
    # BEGIN SOLUTION
    k = Z.shape[1]
    counts = np.zeros((k, k), dtype=int)
    for true, guess in zip(y, Z.argmax(axis=1), strict=True):
        counts[true, guess] += 1
    return counts
    # END SOLUTION


# %%
with needs(*everything, "confusion_matrix"):
    confusions = confusion_matrix(scores_of(test_images, trained), test_labels)
    print(f"test accuracy: {np.trace(confusions) / np.sum(confusions):.1%}")
    plt_confusion(confusions, "The 300 test images")

    beliefs = probabilities_of(test_images, trained)
    misread = np.flatnonzero(beliefs.argmax(axis=1) != test_labels)
    readings = [
        f"{test_labels[i]} as {beliefs[i].argmax()}\n{beliefs[i].max():.0%}" for i in misread
    ]
    plt_digits(test_images[misread], readings, "Each error, and how sure the network was")

# %% [markdown]
# The right readings lie on the diagonal. Under an image, "8 as 1" means that an 8 was read as a 1.
# Look at the errors: would you have read them all? Notice too that the network can be fairly sure,
# and wrong. Softmax must share out all belief among ten digits, and has no way to say "I have never
# seen anything like this".
#
# **Predict.** We slide every test image one pixel to the right. You could read them as easily as
# before. What becomes of the accuracy?
#
# <details><summary>It stays the same: the shapes have not changed.</summary>
#
# > **Not so.** The network does not see shapes. Each weight belongs to one fixed pixel, and now the
# > strokes lie on other pixels.
# </details>
# <details><summary>It falls by two or three percentage points.</summary>
#
# > **Not so.** One pixel is an eighth of the width, and about as wide as a stroke. Ink lands where
# > the network has learnt to expect a gap.
# </details>
# <details><summary>It falls to about a half.</summary>
#
# > **Right.** Every training digit was centred, so nothing taught the network that a digit stays
# > the same when it moves.
# </details>

# %%
with needs(*everything):
    slid = np.pad(test_images.reshape(-1, 8, 8), [(0, 0), (0, 0), (1, 0)])[:, :, :8].reshape(-1, 64)
    print(f"accuracy one pixel to the right: {accuracy_of(slid, test_labels, trained):.1%}")
    slid_guesses = scores_of(slid, trained).argmax(axis=1)
    slid_readings = [f"{test_labels[i]} as {slid_guesses[i]}" for i in range(10)]
    plt_digits(slid[:10], slid_readings, "Ten test images, one pixel to the right")

# %% [markdown]
# ### Written question (2 points)
#
# A post office wants your network to read postcodes, and asks how often it will be right. No test
# image was used in training or in choosing a setting. In two to four sentences, explain why the
# test accuracy may still promise too much, and say how you would get a figure that they can trust.
# Section 1 says where the digits came from.

# %% [markdown] question="why_test_flatters" points=2
# The test images come from the same thirteen writers as the training images, and were scanned and
# centred in the same way. So the test measures new digits in familiar hands, while the post brings
# other writers and digits that sit differently, and one pixel's shift already ruins the accuracy. I
# would collect and label digits from the post office's own envelopes, by people who wrote none of
# the training set, and measure once on those.
#
# **Marking guide.** "The network has overfitted" or "300 images are few" earns nothing by itself,
# since a larger test set from the same forms would flatter just as much.
#
# - (1) You name a way in which the test images are like the training images and unlike real post,
#   such as the same writers, or the same scanning and centring.
# - (1) You propose a test on data that differs in that way, such as digits from real envelopes, or
#   from writers who are kept wholly out of training.

# %% [markdown]
# ## 8. Challenge: digits in disguise
#
# Now train a network yourself. To make sure that your function *learns*, the check disguises the
# digits. It reorders the 64 pixels and flips the sign of half of them, in the same way for every
# image. Here is what the reordering alone does.

# %%
disguise = np.random.RandomState(3).permutation(64)
_ = plt_digits(
    np.vstack([train_images[:10], train_images[:10, disguise]]),
    np.tile(train_labels[:10], 2),
    "Ten images, and the same ten with their pixels reordered",
)

# %% [markdown]
# **Predict.** You train a new network on images like those of the second row, and test it on others
# in the same disguise. How well does it read?
#
# <details><summary>As well as before</summary>
#
# > **Right.** The network never knew which pixels are neighbours. Reorder the rows of `W1` in the
# > same way, and it computes just what it did before.
# </details>
# <details><summary>Clearly worse, as the strokes are torn up</summary>
#
# > **Not so.** That makes it hard for you. But every hidden neuron sees all 64 pixels, and a sum
# > does not depend on its order.
# </details>
# <details><summary>No better than guessing</summary>
#
# > **Not so.** That is so for the network that you have already trained. A new one learns where the
# > ink now lies.
# </details>
#
# ### Exercise: `learn_digits` (3 points)
#
# `X` holds 1,200 disguised images, `y` their labels, and `params` a new network for them. The
# pixels are centred on 0 and scaled already, so use `X` as it is. Train the network, and return its
# parameters, `[W1, b1, W2, b2]`. The check then lets it read 500 images that you never get.
# **At least 95% must be right.** Grading also tries another disguise, with a lower target.
#
# The number of epochs, the batch size and the rate are up to you. You may call your functions from
# above, with `network_gradient`. Give your random generator a seed, as in
# `np.random.default_rng(0)`, so that your result is the same each time. As in lab 4, centred
# features make descent quick: a handful of epochs is enough. Keep a call under two seconds.
#
# *Example.* With `W1` of shape (64, 32) in `params`, you return a `W1` of shape (64, 32), and
# likewise for the other three. It passes if that network reads 475 or more of the 500 right.


# %% exercise="learn_digits" points=3
def learn_digits(X, y, params):
    """The network params, after training on the images X with the labels y."""
    # BEGIN SOLUTION
    rng = np.random.default_rng(0)
    for _ in range(3):
        order = rng.permutation(len(y))
        params = network_epoch(X, y, params, order, 50, 0.5, network_gradient)
    return params
    # END SOLUTION


# %%
with needs("network_forward", "learn_digits"):
    mean_image = train_images.mean(axis=0)
    train_centred, val_centred = (2 * (each - mean_image) for each in (train_images, val_images))
    start = [array.copy() for array in untrained]
    mine = [np.asarray(array) for array in learn_digits(train_centred, train_labels.copy(), start)]
    print(f"validation accuracy of your method: {accuracy_of(val_centred, val_labels, mine):.1%}")

# %% [markdown]
# That was your method on this lab's own sets, scaled as the check scales them. How high can you get
# it, and in how few epochs? Try momentum or a falling rate (lab 7), or an L2 penalty (lab 9). One
# validation image is worth a third of a percentage point, so do not trust a gain of one or two.
#
# ## 9. The same network in PyTorch (not graded)
#
# PyTorch is a library in which many real networks are written. Its *tensors* are arrays that record
# a graph, like your nodes of lab 8. The cell below builds your network from PyTorch's parts, gives
# it your starting weights, and compares the gradients. PyTorch keeps a neuron's weights in a row,
# so they are transposed on the way in and out.

# %%
with needs(*both_ways):
    try:
        import torch
    except ImportError:
        print("PyTorch is not installed. It is large; pytorch.org says how to install it.")
    else:
        torch_network = torch.nn.Sequential(
            torch.nn.Linear(64, 32), torch.nn.Tanh(), torch.nn.Linear(32, 10)
        ).double()
        with torch.no_grad():  # Copying is no part of the cost, so it is not recorded.
            for tensor, ours in zip(torch_network.parameters(), untrained, strict=True):
                tensor.copy_(torch.tensor(ours.T))

        # PyTorch's cross-entropy takes the scores, and applies softmax itself.
        torch_scores = torch_network(torch.tensor(five[0]))
        torch_cost = torch.nn.functional.cross_entropy(torch_scores, torch.tensor(five[1]).long())
        torch_cost.backward()

        torch_slopes = [tensor.grad.numpy().T for tensor in torch_network.parameters()]
        report_gaps(network_gradient(*five, untrained), torch_slopes)

# %% [markdown]
# With PyTorch installed, the gaps are about $10^{-16}$, which is rounding alone. Its `backward()`
# does what your `score_gradient` and `layer_backward` do.
#
# ## Recap
#
# - **Softmax** turns scores into probabilities. With the **cross-entropy**, the gradient for the
#   scores is $(P - Y)/m$: prediction minus target.
# - Backwards through a layer takes two matrix products and a sum. **A gradient has the shape of the
#   thing that it belongs to.**
# - Test a new gradient against numerical slopes before you train with it.
# - A **confusion matrix** shows which errors a model makes. Look at the errors themselves too.
# - A test set speaks only for data like itself. This network does not know which pixels are
#   neighbours, or that a digit may move. *Convolutional* networks build both in.
#
# In lab 1 you moved one weight against its slope. Here you moved 2,410 by the same rule, and the
# largest networks move billions.
#
# **Further reading**
#
# - Nielsen, *Neural Networks and Deep Learning*, chapters 1 and 2: a free online book that reads
#   larger digits, and derives backpropagation with matrices.
# - LeCun and others, "Backpropagation applied to handwritten zip code recognition" (1989): an early
#   convolutional network, on digits from real post.
# - *Automatic Differentiation with `torch.autograd`*, in the PyTorch tutorials: what `backward()`
#   records and does.

# %% [markdown]
# ## Before you hand in
#
# Choose *Kernel > Restart Kernel and Run All Cells*, and save the notebook. The next cell counts
# your points so far, and says what is left to do. Hand in the `.ipynb` file itself, not a PDF.

# %%
from gdutils import progress

progress()
