# %% [markdown]
# # Lab 5: A neuron that learns
#
# Gradient descent needs slopes. What if you have a function that you can run, but no formula for
# its slope? In this lab you *measure* slopes, by nudging the input and watching the output. With
# that tool you train an artificial **neuron** to answer yes-or-no questions, and then find a very
# simple question that it can never learn.
#
# **By the end you can**
#
# - measure the slope of any smooth function, and choose a nudge that is not too large or too small;
# - say what a neuron's weights, bias and activation each do;
# - train a neuron on a cost that suits yes-or-no answers, and test a gradient formula.
#
# **You need** Python functions and loops, a little NumPy, and the idea of gradient descent
# (lab 2). Allow 90 minutes.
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

# %%
from gdutils.plots.curves import plt_curves
from gdutils.plots.neuron import plt_decisions, plt_sampled, plt_secants

# %% [markdown]
# ## 1. Nudge it and see
#
# How steep is the curve $f$ at the point $x$? Move a small distance $h$ to the right, and divide
# the rise by the run. This is the **forward difference**:
#
# $$\frac{f(x + h) - f(x)}{h}$$
#
# It is the slope of the straight line through two points of the curve, so it is only an estimate
# of the slope *at* $x$.
#
# **Predict.** For $f(x) = x^2$ at $x = 3$, a nudge of 1 gives $(16 - 9) / 1 = 7$. Which number do
# the estimates approach as $h$ shrinks?
#
# <details><summary>0</summary>
#
# > **Not so.** The rise does shrink to 0, but so does the run by which we divide it. Their ratio
# > need not.
# </details>
# <details><summary>6</summary>
#
# > **Right.** The rise is $6h + h^2$, so the estimate is $6 + h$.
# </details>
# <details><summary>7</summary>
#
# > **Not so.** On a straight line, every nudge would give the same answer. This curve is steeper at
# > 4 than at 3, so 7 is too high.
# </details>
# <details><summary>9</summary>
#
# > **Not so.** That is the curve's *height* at 3. We are measuring how fast the height changes.
# </details>
#
# ### Exercise: `forward_difference` (1 point)
#
# `f` is a function from one number to one number, `x` is a number, and `h` is a positive number.
# Return the forward difference for exactly that `h`.
#
# *Example.* `forward_difference(lambda x: x**2, 3, 0.5)` is $(12.25 - 9) / 0.5 = 6.5$.
#
# In Python a function can be an argument like any other: inside your answer, call it as `f(...)`.
# And `lambda x: x**2` is a short way to write a function that takes `x` and returns `x**2`.


# %% exercise="forward_difference" points=1
def forward_difference(f, x, h):
    """The slope of f, measured from x to x + h."""
    # BEGIN SOLUTION
    return (f(x + h) - f(x)) / h
    # END SOLUTION


# %%
with needs("forward_difference"):
    for nudge_size in (1, 0.1, 0.01, 0.001):
        estimate = forward_difference(lambda x: x**2, 3, nudge_size)
        print(f"h = {nudge_size:<5}: {np.squeeze(estimate):.4f}")

# %% [markdown]
# The estimates close in on 6. We cannot put $h = 0$, which would give $0 / 0$, but algebra shows
# where they are heading: $\big((3 + h)^2 - 9\big) / h = 6 + h$. The number that the estimates
# approach is called their *limit*, and this limit is the **derivative** of $f$ at $x$, written
# $f'(x)$. It is the slope of the *tangent*, the line that just touches the curve there.
#
# ## 2. Look both ways
#
# Our estimates were all too high, because this curve gets steeper to the right and we looked only
# to the right. The **central difference** looks equally far to each side:
#
# $$\frac{f(x + h) - f(x - h)}{2h}$$
#
# **Predict.** Both methods call $f$ twice. If $h$ goes from 0.1 to 0.01, the forward error becomes
# about 10 times smaller. And the central error?
#
# <details><summary>About 10 times smaller too.</summary>
#
# > **Not so.** The two calls are better placed. The part of the error that is in proportion to $h$
# > is opposite on the two sides, and cancels.
# </details>
# <details><summary>About 20 times smaller.</summary>
#
# > **Not so.** Looking both ways does more than halve the error. It cancels its largest part
# > altogether.
# </details>
# <details><summary>About 100 times smaller.</summary>
#
# > **Right.** The errors of the two sides mostly cancel, and what is left is in proportion to
# > $h^2$.
# </details>
#
# ### Exercise: `central_difference` (1 point)
#
# The arguments are the same as before. Return the central difference for exactly that `h`.
#
# *Example.* `central_difference(lambda x: x**3, 2, 0.5)` is $(15.625 - 3.375) / 1 = 12.25$. (The
# derivative is 12.)


# %% exercise="central_difference" points=1
def central_difference(f, x, h):
    """The slope of f, measured from x - h to x + h."""
    # BEGIN SOLUTION
    return (f(x + h) - f(x - h)) / (2 * h)
    # END SOLUTION


# %% [markdown]
# We try both on the *exponential* function $e^x$, or `np.exp(x)`, where $e = 2.718\ldots$ It makes
# a good test because its slope always equals its height: at $x = 1$ the right answer is $e$.


# %%
def e_to_the(x):
    return np.exp(x)


with needs("forward_difference", "central_difference"):
    estimates = forward_difference(e_to_the, 1.0, 0.8), central_difference(e_to_the, 1.0, 0.8)
    plt_secants(e_to_the, 1.0, 0.8, *estimates)

# %% [markdown]
# Even with a nudge as large as 0.8, the central line is nearly parallel to the tangent. The curve
# is too steep on one side and too flat on the other, and the two errors mostly cancel.
#
# The next picture takes $h$ down to `1e-16`, which is Python's way to write $10^{-16}$. Its axes
# are *logarithmic*: equal distances are equal factors.
#
# **Predict.** What does the error do as $h$ gets that small?
#
# <details><summary>It keeps falling all the way.</summary>
#
# > **Not so.** On paper it does. But a computer keeps only about 16 digits, and to it,
# > $1 + 10^{-16}$ is just 1.
# </details>
# <details><summary>It falls, and then rises again.</summary>
#
# > **Right.** The two values of $f$ are rounded, and dividing by a tiny $h$ magnifies that
# > rounding.
# </details>
# <details><summary>It falls, and then stays level.</summary>
#
# > **Not so.** The rounding in $f$ does stay level. But we divide it by $h$, which keeps shrinking.
# </details>

# %%
with needs("forward_difference", "central_difference"), np.errstate(all="ignore"):
    nudge_sizes = np.logspace(-16, 0, 65)
    misses = {
        name: [abs(method(e_to_the, 1.0, size) - np.e) for size in nudge_sizes]
        for name, method in (("forward", forward_difference), ("central", central_difference))
    }
    plt_curves(nudge_sizes, misses, "nudge h", "error", "Error in the measured slope", log="xy")

# %% [markdown]
# Read it from right to left. At first, a ten times smaller $h$ makes the forward error 10 times
# smaller and the central error 100 times smaller. Then both get *worse*. A computer keeps only
# about 16 digits of a number. When $h$ is tiny the two values of $f$ share nearly all of them, so
# their difference is mostly *rounding error*, and dividing by $h$ magnifies it. For numbers of
# ordinary size, a central difference with $h$ near `1e-5` is a good choice.
#
# ## 3. When all you have is a table
#
# A tracker records a cyclist's position every 0.1 seconds, with errors of about 10 cm. Speed is the
# slope of position, but now there is no formula, only *samples*. Your function still works if `f`
# looks the position up in the table (`np.interp` does that) and $h$ is a whole number of gaps.
#
# **Predict.** The cyclist changes speed only gradually. Which samples give the better speed?
#
# <details><summary>Those 1 s to each side.</summary>
#
# > **Right.** The same 10 cm of error is divided by a ten times longer time, and the speed changes
# > little in 2 s.
# </details>
# <details><summary>Those 0.1 s to each side.</summary>
#
# > **Not so.** They would if the positions were exact. But 10 cm of error in 0.2 s is half a metre
# > per second.
# </details>
# <details><summary>Both are as good: the errors are the same.</summary>
#
# > **Not so.** The errors in *position* are the same. To get a speed, we divide them by the time
# > between the samples.
# </details>

# %%
with needs("central_difference"):
    times = np.linspace(0, 20, 201)
    positions = 5 * times + 6 * np.sin(times / 3) + np.random.default_rng(5).normal(0, 0.1, 201)
    inner = slice(10, -10)  # The first and last second lack a neighbour on one side.
    speeds = {
        f"h = {gap} s": [
            central_difference(lambda x: np.interp(x, times, positions), moment, gap)
            for moment in times[inner]
        ]
        for gap in (0.1, 1)
    }
    speeds["true"] = 5 + 2 * np.cos(times[inner] / 3)
    plt_sampled(times[inner], positions[inner], speeds)

# %% [markdown]
# The positions look perfectly smooth, yet the speed from the nearest samples jumps about: an error
# of 10 cm divided by 0.2 s is half a metre per second. It is the same trade as before, with
# measuring error in place of rounding error. The wider nudge is far better here, though it would
# blur a sudden stop. (For whole tables NumPy has `np.gradient`, which uses the nearest samples.)
#
# ## 4. One slope for each parameter
#
# A model has many parameters, so we keep them in one array, `theta` ($\theta$). To measure the
# slope for entry $i$, nudge **that entry alone** up and down, hold all the others where they are,
# and take the central difference. The array of all these slopes is the **gradient**.
#
# **Predict.** How many times must you call $f$ if there are 1000 parameters?
#
# <details><summary>2</summary>
#
# > **Not so.** Nudging all the entries at once gives one number, and cannot tell which entry caused
# > how much of it.
# </details>
# <details><summary>1001</summary>
#
# > **Not so.** That is enough for forward differences, which share one call at the point itself.
# > Central ones have no call to share.
# </details>
# <details><summary>2000</summary>
#
# > **Right.** Each parameter needs one call with it nudged up, and one with it nudged down.
# </details>
#
# ### Exercise: `numerical_gradient` (3 points)
#
# `theta` is a 1-D array of any length from 1, `f` takes such an array and returns one number, and
# `h` is a positive number. Return a 1-D array (or a list) with the central difference for each
# entry. `theta` **may hold integers**, and it must be **unchanged** afterwards.
#
# *Example.* With `f = lambda t: t[0] * t[1]`, `theta = np.array([2, 5])` and `h = 0.5`, the first
# slope is $(2.5 \cdot 5 - 1.5 \cdot 5) / 1 = 5$, and the result is `[5.0, 2.0]`.
#
# Two things to know about NumPy. An array of integers stays one: store 2.5 in it and you get 2,
# with no warning. And `other = theta` makes no copy, only a second name for the same array.
# `theta.astype(float)` makes a real copy that can hold decimals, and `np.zeros(3)` makes a new
# array of three zeros that can too.


# %% exercise="numerical_gradient" points=3
def numerical_gradient(f, theta, h):
    """The central difference of f for each entry of theta."""
    # BEGIN SOLUTION
    slopes = np.zeros(len(theta))
    for i in range(len(theta)):
        up, down = theta.astype(float), theta.astype(float)
        up[i] += h
        down[i] -= h
        slopes[i] = (f(up) - f(down)) / (2 * h)
    return slopes
    # END SOLUTION


# %%
with needs("numerical_gradient"):
    visits = []

    def volume(theta):
        visits.append(theta)
        return np.prod(theta)

    print("slopes:", np.round(numerical_gradient(volume, np.array([2, 3, 5]), 1e-5), 6))
    print("calls of f:", len(visits))

# %% [markdown]
# Lengthen one side of a 2 by 3 by 5 box, and the volume grows at a rate equal to the area of the
# face that you push out: 15, 10 or 6. Each slope needs two calls, so 1000 parameters would need
# 2000. Keep that in mind. For now we have what we wanted: the gradient of anything that we can run.
#
# ## 5. From a score to a probability
#
# A neuron adds up its evidence into one number, the *score* $z$, which may be of any size. An
# **activation** function then turns the score into an answer between 0 (no) and 1 (yes). The
# bluntest is a *step*: 0 for a negative score, and 1 otherwise. A *piecewise-linear* ramp joins the
# two levels with a straight line. The **sigmoid** joins them with a curve:
#
# $$\sigma(z) = \frac{1}{1 + e^{-z}}$$
#
# For a large positive score $e^{-z}$ is almost 0, and for a large negative score it is huge. So
# $\sigma$ (sigma) runs from 0 up to 1, and we can read it as the probability of "yes".
#
# **Predict.** Gradient descent follows slopes. Which of the three gives it nothing to follow?
#
# <details><summary>The step</summary>
#
# > **Right.** It is level on both sides of its jump, so a small change of the score changes
# > nothing.
# </details>
# <details><summary>The ramp</summary>
#
# > **Not so.** Its level ends are no help, and it has two corners. But between them it has a good
# > slope.
# </details>
# <details><summary>The sigmoid</summary>
#
# > **Not so.** It never quite reaches 0 or 1, and for that very reason it has some slope
# > everywhere.
# </details>
#
# ### Exercise: `sigmoid` (2 points)
#
# `z` is a number, or a NumPy array of any shape, and may hold integers. Return the sigmoid of the
# number, or an array of the same shape with the sigmoid of each entry. It must be right for scores
# as large as $\pm 1000$.
#
# *Example.* `sigmoid(0)` is 0.5, and `sigmoid(np.array([-1000, 2, 1000]))` is about
# `[0, 0.881, 1]`.
#
# $e^{1000}$ is too large for a computer. `np.exp` then warns of an *overflow* and gives `inf`,
# infinity. The warning costs you nothing, and `1 / inf` is 0. But `inf / inf` and `0 * inf` are
# `nan`, "not a number", which spoils every sum that it enters.


# %% exercise="sigmoid" points=2
def sigmoid(z):
    """Squash each score into the range from 0 to 1."""
    # BEGIN SOLUTION
    return 1 / (1 + np.exp(-z))
    # END SOLUTION


# %%
with needs("sigmoid"):
    scores = np.linspace(-6, 6, 601)
    shapes = {
        "sigmoid": sigmoid(scores),
        "step": np.heaviside(scores, 1),
        "piecewise linear": np.interp(scores, [-2, 2], [0, 1]),
    }
    plt_curves(scores, shapes, "score z", "output", "Three activations")

# %% [markdown]
# The step is level everywhere except at its jump, so a small change of the score changes nothing,
# and descent cannot tell which way to go. The ramp has a slope, but only between $-2$ and 2. The
# sigmoid has some slope everywhere, though very little far from zero, where we call it *saturated*.
#
# ## 6. A neuron
#
# A neuron multiplies each input by its own *weight*, adds these up, adds a *bias*, and passes this
# score to its activation. With two inputs:
#
# $$z = w_0\,x_0 + w_1\,x_1 + b$$
#
# $$\text{output} = \text{activation}(z)$$
#
# We keep the samples in a table `X`, with one row for each of the $m$ samples and one column for
# each of the $n$ inputs, so that `X.shape` is `(m, n)`. The operator `@` means "multiply in pairs
# and add up": `X[i] @ w` is the weighted sum for sample `i`, and `X @ w` is an array of all $m$
# such sums. (`*` multiplies without adding.)
#
# **Predict.** With the sigmoid and $b = 0$, what is the output for the inputs $(0, 0)$?
#
# <details><summary>0, whatever the weights</summary>
#
# > **Not so.** The *score* is 0. It still goes through the sigmoid, and $\sigma(0) = 1 / (1 + 1)$.
# </details>
# <details><summary>0.5, whatever the weights</summary>
#
# > **Right.** Each weight is multiplied by 0, so the score is 0, and $\sigma(0) = 0.5$. Only a bias
# > can change that.
# </details>
# <details><summary>It depends on the weights.</summary>
#
# > **Not so.** A weight acts only through its input, and here both inputs are 0.
# </details>
#
# ### Exercise: `neuron` (1 point)
#
# `X` has the shape `(m, n)`, each from 1 up, and may hold integers. `w` is a 1-D array of `n`
# weights, `b` is a number, and `activation` is a function that takes a number or an array. Return a
# 1-D array (or a list) of `m` outputs. The check passes in an activation of its own.
#
# *Example.* For `X = np.array([[0, 1], [1, 1]])`, `w = np.array([2.0, 3.0])` and `b = -3`, the
# scores are 0 and 2. With the sigmoid, the outputs are about `[0.5, 0.881]`.


# %% exercise="neuron" points=1
def neuron(X, w, b, activation):
    """The neuron's output for each row of X."""
    # BEGIN SOLUTION
    return activation(X @ w + b)
    # END SOLUTION


# %% [markdown]
# Our questions will be *logic gates*, which turn two yes-or-no inputs into one answer:
#
# | inputs | OR (at least one) | AND (both) | NAND (not both) | XOR (exactly one) |
# |---|---|---|---|---|
# | 0, 0 | 0 | 0 | 1 | 0 |
# | 0, 1 | 1 | 0 | 1 | 1 |
# | 1, 0 | 1 | 0 | 1 | 1 |
# | 1, 1 | 1 | 1 | 0 | 0 |
#
# In the *explorer* below, the four samples are the corners of a square, each with your neuron's
# output above it. The background is blue where the neuron says yes and orange where it says no.
# The black line between them, where the output is 0.5, is the **decision boundary**. Move **one**
# slider to make an AND gate. Then set `b` to 0 and try to do it with the weights alone.

# %%
from IPython.display import display

from gdutils.explorers.neuron import NeuronExplorer


def squash(z):
    """Your sigmoid, able to take a list of scores as well."""
    return sigmoid(np.array(z) if isinstance(z, list) else z)


with needs("sigmoid", "neuron"):
    display(NeuronExplorer(neuron, squash))

# %% [markdown]
# The boundary is where the score is zero, and that is always a straight line. The weights turn it
# and the bias slides it: `b = -6` makes an AND gate. With no bias, the line is pinned to $(0, 0)$.
# The score there is 0 and the output 0.5, whatever the weights.
#
# ## 7. A cost for yes and no
#
# To let descent move the sliders, we need a cost. Let $p = \sigma(z)$ be the neuron's probability
# of "yes". The **cross-entropy** charges it $-\log p$ if the target $y$ is 1, and $-\log(1 - p)$ if
# $y$ is 0. Here $\log$ is the *natural logarithm*, `np.log`, which undoes the exponential:
# $\log e^a = a$. The charge is 0 for being sure and right, and $\log 2 = 0.693$ for saying 0.5.
# The cost is the mean charge:
#
# $$J = -\frac1m \sum_i \big( y_i \log p_i + (1 - y_i) \log(1 - p_i) \big)$$
#
# The sign $\sum$ means "add this up for every sample $i$". The factors $y_i$ and $1 - y_i$ only
# switch the right term on and the other off.
#
# That is the textbook formula, and on a computer it breaks. Beyond a score of about 37, $p$ is
# rounded to exactly 1, and $\log(1 - p)$ is $\log 0$, minus infinity. The cure is never to compute
# $p$. Put the sigmoid's formula in its place, use $-\log(1 / a) = \log a$, and the charges become
#
# $$-\log p = \log(1 + e^{-z})$$
#
# $$-\log(1 - p) = \log(1 + e^{z})$$
#
# NumPy has a function for just this: `np.logaddexp(a, c)` is $\log(e^a + e^c)$, worked out in a way
# that cannot overflow. Remember that $1 = e^0$.
#
# **Predict.** A neuron is sure and wrong: the target is 0, and its score is 10. If the score
# doubles, what happens to the charge?
#
# <details><summary>It hardly changes.</summary>
#
# > **Not so.** The output $p$ hardly changes, as it is almost 1 already. But $1 - p$ becomes some
# > 22,000 times smaller, and the logarithm notices.
# </details>
# <details><summary>It grows about fourfold.</summary>
#
# > **Not so.** That is how a squared error behaves. This charge is $\log(1 + e^z)$, which has no
# > square in it.
# </details>
# <details><summary>It roughly doubles.</summary>
#
# > **Right.** Beside $e^{10}$ the 1 is negligible, so the charge is about $\log e^z = z$.
# </details>
#
# ### Exercise: `logistic_cost` (3 points)
#
# `X`, `w` and `b` are as for `neuron`, and `y` is a 1-D array of `m` targets, each 0 or 1. Return
# the mean cross-entropy as one number. It must be right, not merely finite, for scores in the
# thousands too. (A sigmoid neuron with this cost is also known as *logistic regression*.)
#
# *Example.* For `X = np.array([[0.0], [1.0]])`, `y = np.array([1, 0])`, `w = np.array([1000.0])`
# and `b = 0`, the scores are 0 and 1000. The charges are 0.693 and 1000, so the cost is 500.347.


# %% exercise="logistic_cost" points=3
def logistic_cost(X, y, w, b):
    """The mean cross-entropy of a sigmoid neuron on the samples (X, y)."""
    # BEGIN SOLUTION
    z = X @ w + b
    charges = y * np.logaddexp(0, -z) + (1 - y) * np.logaddexp(0, z)
    return np.mean(charges)
    # END SOLUTION


# %%
with needs("logistic_cost"):
    scores = np.linspace(-8, 8, 81)
    charged = {
        f"target {target}": [
            logistic_cost(np.array([[score]]), np.array([target]), np.ones(1), 0.0)
            for score in scores
        ]
        for target in (1, 0)
    }
    plt_curves(scores, charged, "score z", "charge", "The cross-entropy of one sample")

# %% [markdown]
# Where the score agrees with the target, the charge fades away. Where it does not, it becomes a
# straight line: twice the score, about twice the charge. So a badly wrong neuron still has a good
# slope to follow, even though its sigmoid is saturated.
#
# ## 8. Let it learn
#
# You have a cost, and a way to get the gradient of anything. One thing is in the way: the cost
# takes `w` and `b` separately, while `numerical_gradient` wants a function of one array. So keep
# all $n + 1$ parameters in one array $\theta$, with the bias last, and write a small function that
# takes $\theta$ apart and calls the cost. You can define it inside your answer, where it can see
# `X` and `y`. Then repeat the step of gradient descent, with the learning rate $\alpha$:
#
# $$\theta \leftarrow \theta - \alpha \cdot \text{gradient}$$
#
# **Predict.** NAND is the opposite of AND. How will their learnt parameters compare?
#
# <details><summary>Every sign is turned round.</summary>
#
# > **Right.** That turns the sign of every score, and so every yes into a no.
# </details>
# <details><summary>Only the weights' signs are turned round.</summary>
#
# > **Not so.** AND has a negative bias. With negative weights as well, the neuron would say no at
# > every corner.
# </details>
# <details><summary>Only the bias's sign is turned round.</summary>
#
# > **Not so.** AND has positive weights. With a positive bias as well, the neuron would say yes at
# > every corner.
# </details>
#
# ### Exercise: `neuron_descent` (2 points)
#
# `X` and `y` are as for `logistic_cost`. Start with every weight and the bias at 0, and take
# exactly `steps` steps (1 or more) with the rate `alpha`. Return `w, b`: a 1-D array (or a list) of
# `n` weights, and one number.
#
# - The cost to lower is `cost_function(X, y, w, b)`.
# - For each step, get all the slopes from `gradient_function(f, theta, h)`, which is called like
#   your `numerical_gradient` and returns an array. The check passes in functions of its own for
#   both, so a slip further up costs you nothing here.
# - `theta[:-1]` is all the entries but the last, and `theta[-1]` is the last.
#
# *Example.* For AND, the slopes of `logistic_cost` at the start are `[0, 0, 0.25]`. After one step
# with `alpha = 2`, `w` is `[0, 0]` and `b` is $-0.5$.


# %% exercise="neuron_descent" points=2
def neuron_descent(X, y, alpha, steps, h, cost_function, gradient_function):
    """Train a neuron from zero on measured slopes. Return w, b."""

    # BEGIN SOLUTION
    def cost_of(point):
        return cost_function(X, y, point[:-1], point[-1])

    theta = np.zeros(X.shape[1] + 1)
    for _ in range(steps):
        theta = theta - alpha * gradient_function(cost_of, theta, h)
    return theta[:-1], theta[-1]
    # END SOLUTION


# %%
corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
gates = {"OR": [0, 1, 1, 1], "AND": [0, 0, 0, 1], "NAND": [1, 1, 1, 0], "XOR": [0, 1, 1, 0]}


def measured_slopes(f, theta, h):
    """Your numerical_gradient, with arrays going in and out even where your code uses lists."""
    return np.array(numerical_gradient(lambda theta: f(np.array(theta)), np.array(theta), h))


def learn(gate, cost):
    """Train on one gate, report the result, and return the trained neuron as a function."""
    targets = np.array(gates[gate])
    w, b = neuron_descent(corners, targets, 2.0, 300, 1e-5, cost, measured_slopes)
    w, b = np.array(w), np.ravel(b)[0]
    final = np.round([*w, b], 2) + 0.0  # Adding zero turns -0.0 into 0.0.
    print(f"{gate:4}: w = {final[:2]}, b = {final[2]}, cost = {cost(corners, targets, w, b):.3f}")
    return lambda points: neuron(points, w, b, squash)


with needs("numerical_gradient", "sigmoid", "neuron", "logistic_cost", "neuron_descent"):
    learnt = {gate: learn(gate, logistic_cost) for gate in ("OR", "AND", "NAND")}
    plt_decisions(corners, [gates[gate] for gate in learnt], learnt)

# %% [markdown]
# The same code has learnt three different gates, from nothing but examples. NAND is AND with every
# sign turned round: the same line, with yes and no on the other sides.
#
# Now for two harder tasks: AND with the bias held at 0, and XOR with everything free.
#
# **Predict.** What will the neuron answer after training on XOR?
#
# <details><summary>The right answer at all four corners.</summary>
#
# > **Not so.** The same code learnt three gates, but descent can only choose among the settings
# > that a neuron has. Look for one in the explorer.
# </details>
# <details><summary>The right answer at three of the four.</summary>
#
# > **Not so.** Such settings exist. But the cost does not count corners, and the fourth would be
# > charged more than the other three save.
# </details>
# <details><summary>0.5 at every corner.</summary>
#
# > **Right.** At the start, the four corners pull equally in opposite directions. Every slope is
# > zero, and nothing moves.
# </details>

# %%
with needs("numerical_gradient", "sigmoid", "neuron", "logistic_cost", "neuron_descent"):
    failures = {
        "AND without a bias": learn("AND", lambda X, y, w, b: logistic_cost(X, y, w, 0.0)),
        "XOR": learn("XOR", logistic_cost),
    }
    plt_decisions(corners, [gates["AND"], gates["XOR"]], failures)

# %% [markdown]
# Both times it answers 0.5 to everything, so the pictures are white and have no boundary, and the
# cost is that of a pure guess, 0.693. Descent has not gone wrong. This cost is a single bowl, and
# in both tasks its bottom is where we started: any move loses more on some corners than it gains
# on the others. Without a bias, a weight that raises $(1, 1)$ also raises a corner that should
# be 0.
#
# ### Written question (2 points)
#
# A friend says that XOR only needs more steps or a better learning rate. In two to four sentences,
# explain why no weights and bias at all can put its four corners on the correct sides. (Try it in
# the explorer first. Double-click the next cell to write in it.)

# %% [markdown] question="why_not_xor" points=2
# The neuron says yes where its score is positive, so its decision boundary is a straight line. XOR
# needs the two ends of one diagonal on the yes side and the two ends of the other on the no side.
# The diagonals cross, so the centre of the square would have to be on both sides at once. Training
# only chooses among straight lines, so no amount of it can help.
#
# **Marking guide.** "It is stuck in a local minimum" earns nothing. The algebra runs: the scores of
# (0, 1) and (1, 0) have the same sum as those of (0, 0) and (1, 1), yet one sum must be positive
# and the other negative.
#
# - (1) You say that one neuron's decision boundary is a straight line.
# - (1) You show why no straight line separates XOR's corners, from the crossing diagonals or by
#   algebra on the four scores.

# %% [markdown]
# ## 9. The exact gradient
#
# Each of those steps ran the cost six times, to get three slopes. For this cost there is a formula
# that gives all of them at once. Look again at the picture of the charges. For the target 0 the
# slope climbs from 0 to 1, and it is in fact exactly the sigmoid, $p$. For the target 1 it climbs
# from $-1$ to 0, and is $p - 1$. So either way, a sample's charge rises by its *error* $p - y$ for
# each unit of score. One unit of the weight $w_j$ adds the input $x_j$ to the score, and one unit
# of the bias adds 1. Averaging over the samples:
#
# $$\frac{\partial J}{\partial w_j} = \frac1m \sum_{i=0}^{m-1} (p_i - y_i)\,X_{ij}$$
#
# $$\frac{\partial J}{\partial b} = \frac1m \sum_{i=0}^{m-1} (p_i - y_i)$$
#
# Read $\partial J / \partial w_j$ as "the slope of $J$ when only $w_j$ moves". $X_{ij}$ is
# `X[i, j]`, input $j$ of sample $i$. In NumPy, `X[:, j]` is the whole of column $j$, and `X.T` is
# the table with its rows and columns exchanged.
#
# **Predict.** With $h = 10^{-5}$, to about how many decimal places will the formula agree with your
# measured slopes?
#
# <details><summary>5</summary>
#
# > **Not so.** An error about as large as $h$ is what a *forward* difference gives. Yours is
# > central.
# </details>
# <details><summary>10</summary>
#
# > **Right.** A central difference is off by about $h^2 = 10^{-10}$ or less, and rounding adds
# > about $10^{-16} / h = 10^{-11}$.
# </details>
# <details><summary>16</summary>
#
# > **Not so.** A float holds that many, but subtracting two nearly equal costs loses about five of
# > them.
# </details>
#
# ### Exercise: `logistic_gradient` (2 points)
#
# The arguments are as for `logistic_cost`, and `w` may hold integers too. Use the formula, with
# your `sigmoid`. Return `(dj_dw, dj_db)`: a 1-D array (or a list) of `n` slopes, and one number.
#
# *Example.* For OR at `w = [0, 0]` and `b = 0`, every $p$ is 0.5, so the errors are
# `[0.5, -0.5, -0.5, -0.5]`. Then `dj_dw` is `[-0.25, -0.25]` and `dj_db` is $-0.25$.


# %% exercise="logistic_gradient" points=2
def logistic_gradient(X, y, w, b):
    """The slopes (dj_dw, dj_db) of logistic_cost at (w, b)."""
    # BEGIN SOLUTION
    p = sigmoid(X @ w + b)
    errors = p - y
    dj_dw = X.T @ errors / len(y)
    dj_db = np.mean(errors)
    return dj_dw, dj_db
    # END SOLUTION


# %%
with needs("numerical_gradient", "sigmoid", "logistic_cost", "logistic_gradient"):
    wanted, trial = np.array(gates["XOR"]), np.array([0.7, -1.3])
    by_formula = logistic_gradient(corners, wanted, trial, 0.4)[0]
    by_nudging = measured_slopes(lambda w: logistic_cost(corners, wanted, w, 0.4), trial, 1e-5)
    for exact, measured in zip(by_formula, by_nudging, strict=True):
        print(f"formula {exact:16.13f}   measured {measured:16.13f}")

# %% [markdown]
# They agree to about ten decimal places, although they were reached in quite different ways. This
# is a **gradient check**, and it is worth doing whenever you have worked out a gradient by hand.
# Check at an untidy point, as here: zeros hide mistakes.
#
# ### Written question (2 points)
#
# A network has a million parameters, and computing its cost once takes one second. Roughly how long
# does **one** step of descent take with `numerical_gradient`? And why are finite differences still
# a good way to check that network's gradient code? Answer in two to four sentences.

# %% [markdown] question="check_not_train" points=2
# Each parameter needs two runs of the cost, so one step takes two million seconds, about 23 days,
# and training needs thousands of steps. A check has to be done only once, and can use a few of the
# parameters or a small copy of the network. It needs nothing but the cost, so it is unlikely to
# share a mistake with the gradient code.
#
# **Marking guide.** Either reason will do for the second item.
#
# - (1) You find that one step takes about two million seconds (23 days), from two calls of the cost
#   for each parameter.
# - (1) You say why checking still works: it is done rarely and on few parameters, or it is
#   independent of the formula under test.

# %% [markdown]
# ## Recap
#
# - The **derivative** is the limit of rise over run. **Finite differences** stop short of the
#   limit: central ones are more accurate than forward ones, and too small a nudge magnifies noise.
# - They cost two calls for each parameter, so use them to **check** gradients, not to train large
#   models.
# - A **neuron** is a weighted sum, a **bias** and an **activation**. The **sigmoid** makes its
#   output a probability, and the **cross-entropy**, computed from the score, is the cost to match.
# - One neuron draws one straight line. That is enough for OR, AND and NAND, but not for XOR. In
#   lab 8 you join several neurons, and XOR gives way.
#
# **Further reading**
#
# - Nielsen, *Neural Networks and Deep Learning*, chapters 1 and 3: sigmoid neurons and the
#   cross-entropy.
# - Nocedal and Wright, *Numerical Optimization*, second edition, section 8.1: finite differences
#   and the choice of the nudge.

# %% [markdown]
# ## Before you hand in
#
# Choose *Kernel > Restart Kernel and Run All Cells*, and save the notebook. The next cell counts
# your points so far, and says what is left to do. Hand in the `.ipynb` file itself, not a PDF.

# %%
from gdutils import progress

progress()
