# %% [markdown]
# # Lab 2: Fitting a line
#
# Two houses in your street have just been sold. What is a third one worth? In this lab you write a
# program that works that out by itself: it starts from a terrible guess, measures how wrong the
# guess is, and improves it ten thousand times. The method is **gradient descent**, and the loop
# that you write here is, in outline, the one that trains the largest neural networks.
#
# **By the end you can**
#
# - turn "how well does this line fit?" into one number, the *cost*;
# - compute the *gradient*, which says how to change the line to lower that number;
# - run gradient descent, read its progress from a picture, and decide when to stop.
#
# **You need** Python functions and loops, and the idea of a slope. Allow 60 to 90 minutes.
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

x_train = np.array([1.0, 2.0])  # size, in 1000 square feet
y_train = np.array([300.0, 500.0])  # price, in $1000

# %%
from gdutils import plt_contour_wgrad, plt_cost_history, plt_divergence, plt_gradients, plt_house_x

# %% [markdown]
# ## 1. A line is a guess
#
# Our *model* says that the price follows a straight line:
#
# $$f(x) = w\,x + b$$
#
# The *weight* $w$ is the price of each further 1000 square feet, and the *bias* $b$ is the price
# of a plot with no house on it. These two *parameters* are all that we may change. With only two
# houses you could find the best line on paper, and that is why we start with them: you will know
# whether the computer gets it right.
#
# **Predict.** The houses are (1, 300) and (2, 500): the first has 1000 square feet, and sold for
# 300 thousand dollars. Which $w$ and $b$ hit both?
#
# <details><summary>w = 300 and b = 0</summary>
#
# > **Not so.** That hits the first house, but prices the second at 600. The weight is the price of
# > each *further* 1000 square feet, not the price divided by the size.
# </details>
# <details><summary>w = 200 and b = 300</summary>
#
# > **Not so.** The weight is right. But $b$ is the price at size 0, not that of the smallest house,
# > so this line is 200 too high for both.
# </details>
# <details><summary>w = 200 and b = 100</summary>
#
# > **Right.** The further 1000 square feet add $500 - 300 = 200$, and that leaves $300 - 200 = 100$
# > for the plot.
# </details>
#
# ### Exercise: `predict` (1 point)
#
# `x` is a 1-D NumPy array of sizes, of any length from 1, and `w` and `b` are numbers. Return a
# 1-D array (or a list) with one predicted price for each size.
#
# *Example.* `predict(np.array([1.0, 3.0]), 100, 50)` gives `[150, 350]`, because
# $100 \cdot 1 + 50 = 150$ and $100 \cdot 3 + 50 = 350$.
#
# If NumPy is new to you: arithmetic on an array acts on every entry, so
# `np.array([1, 3]) * 10` is `[10, 30]`.


# %% exercise="predict" points=1
def predict(x, w, b):
    """The line's prediction for every size in x."""
    # BEGIN SOLUTION
    return w * x + b
    # END SOLUTION


# %%
with needs("predict"):
    plt_house_x(x_train, y_train, list(predict(x_train, 100, 150)))

# %% [markdown]
# That is your line for $w = 100$ and $b = 150$. The dotted lines are its *errors*: prediction minus
# actual price, here $-50$ and $-150$. Change the two numbers in the cell above until the errors
# vanish. Is that the line that you predicted?
#
# A word on names: lab 1 called this difference *delta*, and its square the error. Both habits are
# common. From here on, an error keeps its sign.
#
# ## 2. How wrong is a line?
#
# You just judged lines by eye. A program needs one number. Adding up the errors will not do,
# because $+50$ and $-50$ would cancel and look perfect. So we square each error first, and then
# average over the $m$ houses:
#
# $$J(w, b) = \frac{1}{2m} \sum_{i=0}^{m-1} \big(w\,x_i + b - y_i\big)^2$$
#
# The sign $\sum$ means "add this up for every house $i$". $J$ is the **cost**. Dividing by $m$
# keeps the cost comparable between small and large data sets. The extra $\tfrac12$ does not change
# which line is best; it is there to cancel a 2 that turns up in the next section.
#
# **Predict.** If every error doubles, what happens to the cost?
#
# <details><summary>It doubles.</summary>
#
# > **Not so.** That would hold if we added up the sizes of the errors. We add up their squares, and
# > $(2e)^2 = 4e^2$.
# </details>
# <details><summary>It becomes four times as large.</summary>
#
# > **Right.** Each square grows by $2^2 = 4$, and so does their average.
# </details>
# <details><summary>It stays the same, because of the 1/2.</summary>
#
# > **Not so.** The $\tfrac12$ is there before and after the doubling, so it cannot undo it. Larger
# > errors always mean a larger cost.
# </details>
#
# ### Exercise: `compute_cost` (2 points)
#
# `x` and `y` are 1-D arrays of the same length, from 1 up, and may hold integers. Return $J(w, b)$
# as one number, not rounded.
#
# *Example.* For our houses with $w = 100$ and $b = 150$, the errors are $-50$ and $-150$, so
# $J = (2500 + 22500) / (2 \cdot 2) = 6250$.


# %% exercise="compute_cost" points=2
def compute_cost(x, y, w, b):
    """Half the mean squared error of the line (w, b) on the data (x, y)."""
    # BEGIN SOLUTION
    m = len(x)
    total = 0.0
    for i in range(m):
        error = w * x[i] + b - y[i]
        total += error**2
    return total / (2 * m)
    # END SOLUTION


# %%
def my_cost(x, y, w, b):
    """Your cost as a plain number, even if you returned it inside an array."""
    return np.asarray(compute_cost(np.asarray(x), np.asarray(y), w, b)).item()


with needs("compute_cost"):
    for trial_w in (0, 100, 150, 200, 250, 300):
        print(f"w = {trial_w:3}, b = 100: cost", my_cost(x_train, y_train, trial_w, 100))

# %% [markdown]
# The cost is 0 for the perfect line and rises on both sides of it. Twice as far from $w = 200$, the
# errors double and the cost is four times as large. The graph of $J$ is a bowl, and fitting the
# line means finding its bottom.
#
# ## 3. Which way is down?
#
# We could try a grid of values, but a model with a million parameters has too many to try. It is
# better to stand at one point and ask for the slope there.
#
# Take one house, with error $e = w\,x + b - y$, and raise $w$ by a tiny amount $h$. The error
# becomes $e + h\,x$, and half its square becomes
#
# $$\tfrac12 (e + h\,x)^2 = \tfrac12 e^2 + h \cdot e\,x + \tfrac12 h^2 x^2 .$$
#
# If $h$ is tiny, $h^2$ is negligible. So this house's cost rises by $e\,x$ for each unit of $w$:
# that is its slope. (The 2 from multiplying out has cancelled the $\tfrac12$.) Raising $b$ by $h$
# makes the error $e + h$, and the same steps give the slope $e$. The cost averages over the houses,
# so its slopes do too:
#
# $$\frac{\partial J}{\partial w} = \frac1m \sum_{i=0}^{m-1} (w\,x_i + b - y_i)\,x_i$$
#
# $$\frac{\partial J}{\partial b} = \frac1m \sum_{i=0}^{m-1} (w\,x_i + b - y_i)$$
#
# Read $\partial J / \partial w$ as "the slope of $J$ when only $w$ moves". In code we call the two
# slopes `dj_dw` and `dj_db`. Together they are the **gradient**.
#
# **Predict.** At $w = b = 0$ both predictions are too low. What are the signs of the two slopes?
#
# <details><summary>Both are negative.</summary>
#
# > **Right.** Raising either parameter raises the predictions, and so *lowers* the cost. In the
# > formulas, every error is negative and every size positive.
# </details>
# <details><summary>Both are positive.</summary>
#
# > **Not so.** Both parameters do need to rise. But a slope says what the *cost* does when a
# > parameter rises, and here the cost falls.
# </details>
# <details><summary>The slope for w is zero, since w is.</summary>
#
# > **Not so.** A slope depends on the errors, not on the size of its own parameter. Here the errors
# > are large, and so are both slopes.
# </details>
#
# ### Exercise: `compute_gradient` (2 points)
#
# The arguments are the same as for `compute_cost`. Return two numbers, in the order
# `(dj_dw, dj_db)`.
#
# *Example.* For our houses at $w = b = 0$, the errors are $-300$ and $-500$. So `dj_dw` is
# $(-300 \cdot 1 - 500 \cdot 2) / 2 = -650$ and `dj_db` is $(-300 - 500) / 2 = -400$.


# %% exercise="compute_gradient" points=2
def compute_gradient(x, y, w, b):
    """The slopes (dj_dw, dj_db) of the cost at (w, b)."""
    # BEGIN SOLUTION
    m = len(x)
    dj_dw, dj_db = 0.0, 0.0
    for i in range(m):
        error = w * x[i] + b - y[i]
        dj_dw += error * x[i]
        dj_db += error
    return dj_dw / m, dj_db / m
    # END SOLUTION


# %%
def my_gradient(x, y, w, b):
    """Your two slopes as plain numbers, in the same way."""
    dj_dw, dj_db = compute_gradient(np.asarray(x), np.asarray(y), w, b)
    return np.asarray(dj_dw).item(), np.asarray(dj_db).item()


with needs("compute_cost", "compute_gradient"):
    plt_gradients(x_train, y_train, my_cost, my_gradient)

# %% [markdown]
# On the left is a slice through your cost, and each dashed line has the slope that your gradient
# gives there. If both functions are right, the lines just touch the curve. The slope is negative
# to the left of the bottom (as at $w = b = 0$), zero at it, and positive to the right.
#
# On the right, each arrow is the gradient at one choice of $(w, b)$. The arrows point *uphill*, and
# they are longer where the bowl is steeper. To go down, we walk against them.
#
# ## 4. Walking downhill
#
# One step of gradient descent is
#
# $$w \leftarrow w - \alpha \, \frac{\partial J}{\partial w}
# \qquad\qquad
# b \leftarrow b - \alpha \, \frac{\partial J}{\partial b}$$
#
# where the arrow means "becomes". The *learning rate* $\alpha$ (alpha) is a small positive number
# that sets the length of the stride. The update is **simultaneous**: both slopes are measured at
# the same point, before either parameter moves.
#
# **Predict.** Alpha stays the same all the way, and is small enough to reach the bottom. What
# happens to the length of the steps?
#
# <details><summary>It stays the same too.</summary>
#
# > **Not so.** Alpha is not the length of a step. A step is alpha *times the slope*, and the slope
# > changes as we move.
# </details>
# <details><summary>It grows as the run gathers speed.</summary>
#
# > **Not so.** A ball would gather speed, but this rule has no memory. Each step depends only on
# > the slope where it starts.
# </details>
# <details><summary>It shrinks near the bottom.</summary>
#
# > **Right.** A step is alpha times the slope, and the bowl levels out towards its bottom.
# </details>
#
# ### Exercise: `gradient_descent` (3 points)
#
# Start at `w_in` and `b_in`, and take exactly `num_iters` steps (1 or more) with the rate `alpha`.
# Use a loop: we shall ask for 10,000 steps, too many for a function that calls itself.
#
# - Get slopes from `gradient_function(x, y, w, b)` and costs from `cost_function(x, y, w, b)`.
#   The check passes in functions of its own, so a slip further up costs you nothing here.
# - **After** each step, append the new cost to a list `J_history` and the new pair `[w, b]` to a
#   list `p_history`. The starting point is not recorded.
# - Return `w, b, J_history, p_history`.
# - `w_in` and `b_in` are numbers, but a caller may hold a number in a NumPy array, and that array
#   must stay as it was. Beware: `w -= step` writes into an array, while `w = w - step` makes a
#   new value.
#
# *Example.* From $(0, 0)$ with $\alpha = 0.01$, the gradient $(-650, -400)$ takes us to $w = 6.5$
# and $b = 4$. After that one step, `J_history` is `[79274.8125]` and `p_history` is `[[6.5, 4.0]]`.


# %% exercise="gradient_descent" points=3
def gradient_descent(x, y, w_in, b_in, alpha, num_iters, cost_function, gradient_function):
    """Take num_iters steps downhill. Return w, b, J_history, p_history."""
    # BEGIN SOLUTION
    w, b = w_in, b_in
    J_history, p_history = [], []
    for _ in range(num_iters):
        dj_dw, dj_db = gradient_function(x, y, w, b)
        w = w - alpha * dj_dw
        b = b - alpha * dj_db
        J_history.append(cost_function(x, y, w, b))
        p_history.append([w, b])
    return w, b, J_history, p_history
    # END SOLUTION


# %%
with needs("predict", "compute_cost", "compute_gradient", "gradient_descent"):
    w_final, b_final, J_hist, p_hist = gradient_descent(
        x_train, y_train, 0.0, 0.0, 0.01, 10_000, my_cost, my_gradient
    )
    print(f"After 10,000 steps: w = {w_final:.4f}, b = {b_final:.4f}")
    (third_price,) = predict(np.array([1.2]), w_final, b_final)
    print(f"A house of 1200 square feet: {third_price:.1f}")
    plt_cost_history(J_hist)

# %% [markdown]
# Your program found $w \approx 200$ and $b \approx 100$ without being told, and it values the third
# house at 340 thousand dollars.
#
# Compare the scales of the two plots. Nearly all of the cost is gone after 100 steps, and the other
# 9,900 go on the last little bit. The steps shrink by themselves, because each is alpha times the
# slope, and the slope fades towards the bottom. But why is the end *so* slow? Look at the bowl
# from above. As on a hiking map, each grey *contour* joins points of equal cost.

# %%
with needs("compute_cost", "compute_gradient", "gradient_descent"):
    plt_contour_wgrad(x_train, y_train, p_hist)
    plt_contour_wgrad(x_train, y_train, p_hist, w_range=[180, 220, 0.5], b_range=[80, 120, 0.5])

# %% [markdown]
# The bowl is really a long, narrow valley. The path drops quickly down the steep side, turns (the
# second picture is a close-up), and then creeps along the almost level floor. The valley exists
# because a little less $w$ and a little more $b$ give nearly the same two predictions. Labs 4 and 7
# are about ways to deal with such valleys.
#
# ## 5. When to stop
#
# Ten thousand steps was a guess. A better rule is to stop when the ground is nearly level, that
# is, when **both** slopes are close to zero. And in case that never happens, we also set a limit
# on the number of steps.
#
# **Predict.** A run with alpha 0.1 needs 565 steps to get both slopes below 0.02. About how many
# does it need in all to get them below 0.01?
#
# <details><summary>567, or hardly any more</summary>
#
# > **Not so.** The floor of the valley is almost level, so each step lowers the slopes by less than
# > 1%. Halving them takes a while.
# </details>
# <details><summary>660, or a sixth more</summary>
#
# > **Right.** Each step removes the same *share* of the slopes, so every halving takes the same 95
# > steps or so.
# </details>
# <details><summary>1,130, or twice as many</summary>
#
# > **Not so.** Twice the precision does not take twice the work. The slopes have already been
# > halved many times on the way, and this is just one halving more.
# </details>
#
# ### Exercise: `descend_until_flat` (2 points)
#
# Start at the numbers `w` and `b`. **Before** each step, look at the gradient from
# `gradient_function(x, y, w, b)`. If both `abs(dj_dw)` and `abs(dj_db)` are less than `tolerance`,
# stop. Otherwise take a step with the rate `alpha`, as above. Never take more than `max_steps`
# steps. Return `w, b, steps`, where `steps` is the number of steps taken: 0 if the start is
# already level.
#
# *Example.* Suppose that the tolerance is 0.5, and the gradients that you meet are $(-3, 1)$, then
# $(-0.8, 0.2)$, then $(-0.3, 0.1)$. You step on the first two and stop at the third: `steps` is 2.


# %% exercise="descend_until_flat" points=2
def descend_until_flat(x, y, w, b, alpha, tolerance, max_steps, gradient_function):
    """Step until both slopes are smaller than tolerance. Return w, b, steps."""
    # BEGIN SOLUTION
    steps = 0
    while steps < max_steps:
        dj_dw, dj_db = gradient_function(x, y, w, b)
        if abs(dj_dw) < tolerance and abs(dj_db) < tolerance:
            break
        w, b = w - alpha * dj_dw, b - alpha * dj_db
        steps += 1
    return w, b, steps
    # END SOLUTION


# %%
with needs("compute_gradient", "descend_until_flat"):
    for level in (1.0, 0.1, 0.02, 0.01):
        w_end, b_end, taken = descend_until_flat(
            x_train, y_train, 0.0, 0.0, 0.1, level, 10_000, my_gradient
        )
        print(f"tolerance {level:<5}: {taken:4} steps, w = {w_end:.3f}, b = {b_end:.3f}")

# %% [markdown]
# Halving the tolerance does not double the work. Each further factor of ten costs about the same
# 320 steps, because every step along the valley removes the same *share* of the distance left.
# Notice too that level ground need not be near the bottom: at a tolerance of 1, $b$ is still off
# by 15.
#
# ## 6. Too bold
#
# That last cell used $\alpha = 0.1$, and got there in far fewer steps than $\alpha = 0.01$ did.
#
# **Predict.** What will $\alpha = 0.8$ do?
#
# <details><summary>Arrive in about an eighth as many steps.</summary>
#
# > **Not so.** That holds only while steps are short. The slope describes the ground where you
# > stand, and these steps go far beyond it.
# </details>
# <details><summary>Overshoot at first, and then settle.</summary>
#
# > **Not so.** A somewhat smaller rate, such as 0.5, does that. At 0.8 each overshoot is larger
# > than the last.
# </details>
# <details><summary>Make the cost grow at every step.</summary>
#
# > **Right.** More is not always faster. Run the next cell, and watch $w$ to see how it goes wrong.
# </details>

# %%
with needs("compute_cost", "compute_gradient", "gradient_descent"):
    _, _, J_bold, p_bold = gradient_descent(
        x_train, y_train, 0.0, 0.0, 0.8, 10, my_cost, my_gradient
    )
    print(f"  start: w = {0:7}, cost = {my_cost(x_train, y_train, 0.0, 0.0):,.0f}")
    for step in (0, 1, 2, 3, 9):
        print(f"step {step + 1:2}: w = {p_bold[step][0]:7.0f}, cost = {J_bold[step]:,.0f}")
    plt_divergence(p_bold, J_bold, x_train, y_train)

# %% [markdown]
# The cost grows at every step, to more than five billion after ten. This is **divergence**. To
# fit such numbers in, the left picture has a *logarithmic* axis: each mark is ten times the one
# below, and `1e+06` means a 1 with six zeros.
#
# ### Written question (2 points)
#
# Every one of those ten steps set off downhill, and yet every one raised the cost. In two to four
# sentences, explain how that can be, and why each step is longer than the one before. Use what
# happens to the sign of $w$ in your answer. (Double-click the next cell to write in it.)

# %% [markdown] question="why_it_diverges" points=2
# The gradient gives the downhill direction only at the point where it was measured. With alpha 0.8
# the step is so long that it crosses the valley and lands higher up on the other side, which is why
# w changes sign every time. The wall is steeper there, and a step is alpha times the slope, so the
# next step is longer and overshoots by even more.
#
# **Marking guide.** "Alpha is too large" alone earns nothing.
#
# - (1) You explain the overshoot: each step passes the minimum and ends higher on the far side, as
#   the alternating sign of w shows.
# - (1) You explain why the steps grow: further out the gradient is larger, so the next step is
#   larger too.

# %% [markdown]
# ## Recap
#
# - A **model** turns inputs and parameters into predictions.
# - The **cost** says in one number how wrong they are, and the **gradient** how it changes with
#   each parameter.
# - **Gradient descent** steps against the gradient, moving all parameters at once. Its steps
#   shrink by themselves, and it can stop when the ground is level.
# - Too small a **learning rate** is slow, and too large a one diverges. In lab 3 you find the exact
#   boundary.
#
# **Further reading**
#
# - James, Witten, Hastie and Tibshirani, *An Introduction to Statistical Learning*, chapter 3:
#   linear regression as a statistician sees it, with the formula that gives the best line at once.
# - Goodfellow, Bengio and Courville, *Deep Learning*, section 4.3: gradient-based optimisation.

# %% [markdown]
# ## Before you hand in
#
# Choose *Kernel > Restart Kernel and Run All Cells*, and save the notebook. The next cell counts
# your points so far, and says what is left to do. Hand in the `.ipynb` file itself, not a PDF.

# %%
from gdutils import progress

progress()
