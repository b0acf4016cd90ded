# %% [markdown]
# # Lab 3: The learning rate
#
# On one small problem in this lab, a learning rate of 0.22 finds the answer, 0.25 bounces for ever,
# and 0.26 flies off to infinity. Nothing else is changed. You will see why, work out exactly where
# the boundary lies, and write a descent that chooses its own rate.
#
# **By the end you can**
#
# - say what a minimiser looks for, and tell a local minimum from the global one;
# - run gradient descent on any function, and recognise a run that has gone wrong;
# - calculate the largest rate that works on a bowl, and find a good rate when you cannot calculate.
#
# **You need** Python functions and loops, and the idea of a slope. Lab 2 helps, but none of its
# code is used. Allow about 90 minutes.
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
from gdutils.plots.divergence import (
    animate_descents,
    plt_cost_curves,
    plt_gradient_field,
    plt_landscape,
    plt_runs,
    plt_sweep,
)

# %% [markdown]
# ## 1. How low, and where?
#
# A *cost* is a function that says how bad a choice is. There are two things to ask about a cost
# such as $f(w) = (w - 3)^2 + 5$. Its **min** is the lowest value that it takes, 5. Its **argmin**
# is the argument at which that happens, $w = 3$. When we train a model, the argmin is what we keep.
#
# The simplest way to look for both is to try some candidates. Your search should work for any cost,
# so the cost comes in as an argument. In Python a function can be passed like any other value, and
# `lambda w: w + 1` is a short way to write "the function that takes `w` and returns `w + 1`".
#
# **Predict.** You add 100 to a cost. What changes?
#
# <details><summary>The min, but not the argmin.</summary>
#
# > **Right.** Every value rises by the same 100, so the lowest is still in the same place.
# </details>
# <details><summary>The argmin, but not the min.</summary>
#
# > **Not so.** It is the other way round. The min is a *value* of the cost, and the argmin is the
# > *place* where the cost takes it.
# </details>
# <details><summary>Both the min and the argmin.</summary>
#
# > **Not so.** Adding 100 to $w$ would slide the graph sideways. Adding it to the cost only lifts
# > the graph.
# </details>
#
# ### Exercise: `argmin_search` (1 point)
#
# `candidates` is a 1-D NumPy array of one or more numbers, in any order. `f` takes a number and
# returns its cost, which is finite but may be negative or huge. (Given an array, it returns an
# array of costs.) Return `w, lowest`: the candidate with the lowest cost, and that cost. If several
# tie, choose the one that comes first.
#
# *Example.* For `lambda w: (w - 3) ** 2 + 5` and the candidates `[0, 2, 4, 6]`, the costs are 14,
# 6, 6 and 14. The result is `(2, 6)`.


# %% exercise="argmin_search" points=1
def argmin_search(f, candidates):
    """The candidate with the lowest cost, and that cost."""
    # BEGIN SOLUTION
    best, lowest = None, np.inf
    for w in candidates:
        cost = f(w)
        if cost < lowest:
            best, lowest = w, cost
    return best, lowest
    # END SOLUTION


# %%
def wavy(w):
    return np.sin(np.multiply(3, w)) + np.square(w)


with needs("argmin_search"):
    grid = np.linspace(-2, 2, 21)  # 21 evenly spaced numbers, from -2 to 2
    found = np.hstack(argmin_search(wavy, grid))  # Both results, in one array
    print("wavy:       argmin {:.2f}, min {:.2f}".format(*found))
    raised = np.hstack(argmin_search(lambda w: wavy(w) + 100, grid))
    print("wavy + 100: argmin {:.2f}, min {:.2f}".format(*raised))
    plt_landscape(wavy, grid, found)

# %% [markdown]
# Adding 100 lifts the min and leaves the argmin where it was.
#
# This curve, $\sin 3w + w^2$, has two dips. The bottom of each is a **local minimum**: lower than
# everything close by. The one near $w = -0.4$ is also the **global minimum**: the lowest of all.
# Your search found the right dip, but it can be no finer than its grid. The true bottom is at
# $w = -0.427$.
#
# ## 2. Hills are valleys upside down
#
# Sometimes we want the *highest* point: the most profit, or the best score. That takes no new
# method. Turn the graph upside down, by changing the sign of every value, and the top of the hill
# becomes the bottom of a valley. This is why many libraries offer only a minimiser.
#
# **Predict.** A cake costs you 2 to bake, and at the price $w$ you sell $10 - w$ of them, so your
# profit is $f(w) = (w - 2)(10 - w)$. A minimiser is given $-f$, and reports $w = 6$ with the value
# $-16$. What is the best price, and how much do you make?
#
# <details><summary>The price is −6, and you make 16.</summary>
#
# > **Not so.** Turning the graph upside down changes the signs of its values, not of $w$. The top
# > stays straight above the bottom.
# </details>
# <details><summary>The price is 6, and you lose 16.</summary>
#
# > **Not so.** The $-16$ is a value of $-f$. Your profit is $f(6) = 4 \cdot 4$.
# </details>
# <details><summary>The price is 6, and you make 16.</summary>
#
# > **Right.** The place is the same for $f$ and $-f$. Only the value has to be turned back.
# </details>
#
# ### Exercise: `maximise` (1 point)
#
# `minimiser` takes one argument, a function of a number, and returns `w, lowest` for that function.
# Use it to find the top of `f`. Return `w, highest`: where the top is, and the value of `f` there.
# Either may be negative.
#
# *Example.* For `lambda w: 5 - (w - 3) ** 2` and a good minimiser, the result is `(3, 5)`.


# %% exercise="maximise" points=1
def maximise(f, minimiser):
    """Where f is highest, and its value there."""
    # BEGIN SOLUTION
    w, lowest = minimiser(lambda w: -f(w))
    return w, -lowest
    # END SOLUTION


# %%
def profit(w):
    return np.subtract(w, 2) * np.subtract(10, w)


with needs("argmin_search", "maximise"):
    prices = np.linspace(1, 11, 21)

    def search_prices(function):
        return argmin_search(lambda w: function(w), prices)

    top = np.hstack(maximise(profit, search_prices))
    plt_landscape(profit, prices, top, mirrored=True)

# %% [markdown]
# The search saw only the dashed mirror image, whose bottom lies straight under the top of the hill.
# The best price, 6, is the same for both. Only the value changes sign: you make 16. From here on we
# only minimise.
#
# ## 3. Follow the slope
#
# Trying candidates is a **gradient-free** search: it needs nothing but values of $f$. That is handy
# when there is no slope to be had, but it does not scale. With 21 values for each parameter, two
# parameters make 441 candidates, and ten make over 16 million million.
#
# A **gradient-based** search also asks for the slope. If the slope at a point is not zero, a small
# move to one side goes down, so that point is no minimum. Turn this round and you have **Fermat's
# theorem**: *at a local minimum or maximum of a smooth function, away from the ends of its range,
# the slope is zero.* A point with zero slope is a **critical point**. Every such minimum is a
# critical point, but not every critical point is a minimum: our wavy curve has three, and the one
# near $w = 0.68$ is a hilltop.
#
# Gradient descent looks for level ground by stepping against the slope $f'(w)$, again and again:
#
# $$w \leftarrow w - \alpha \, f'(w)$$
#
# The arrow means "becomes", and $\alpha$ (alpha) is the **learning rate**, `rate` in our code. With
# several parameters, $w$ is an array and the slope becomes the **gradient**, an array of one slope
# for each parameter. The bowl $x^2 + y^2$ has the gradient $[2x, 2y]$. NumPy's arithmetic acts on
# every entry of an array, so one line of code serves for one parameter or a million.
#
# **Predict.** A descent on that round bowl starts at $(-4, 3)$. Seen from above, what does its path
# look like?
#
# <details><summary>A spiral, like a marble in a basin.</summary>
#
# > **Not so.** A marble circles because it keeps its sideways speed. Descent keeps nothing from one
# > step to the next.
# </details>
# <details><summary>A straight line to the bottom.</summary>
#
# > **Right.** The gradient $[2x, 2y]$ points directly away from the bottom, so each step shrinks
# > $x$ and $y$ by the same share.
# </details>
# <details><summary>A staircase: first along x, then along y.</summary>
#
# > **Not so.** Both parameters move in the same step, each against its own slope.
# </details>
#
# ### Exercise: `descend` (2 points)
#
# `start` is a position: a number, or a 1-D array that may hold integers. `gradient(w)` returns the
# gradient at the position `w`, in the same form. Take exactly `steps` steps (0 or more).
#
# - Return the *path*: a list (or array) of `steps + 1` positions, beginning with the start. Each is
#   a number if `start` is a number, and a 1-D array (or list) if `start` is an array.
# - Leave `start` unchanged. Beware: `w -= move` writes into an array, while `w = w - move` makes a
#   new one.
# - Never stop early or cap the numbers, even if they grow into `inf` or `nan`. We want to watch
#   runs go wrong, and section 5 explains those two values.
#
# *Example.* `descend(lambda w: 2 * w, 8.0, 0.25, 3)` gives `[8, 4, 2, 1]`. The first step is
# $8 - 0.25 \cdot 16 = 4$.


# %% exercise="descend" points=2
def descend(gradient, start, rate, steps):
    """The start, and the position after each step."""
    # BEGIN SOLUTION
    w = start
    path = [w]
    for _ in range(steps):
        w = w - rate * gradient(w)
        path.append(w)
    return path
    # END SOLUTION


# %%
def bowl(w):
    x, y = w
    return x * x + y * y


def bowl_gradient(w):
    x, y = w
    return np.array([2 * x, 2 * y])


with needs("descend"):
    run = descend(bowl_gradient, np.array([-4.0, 3.0]), 0.1, 20)
    plt_gradient_field(bowl, bowl_gradient, run)

# %% [markdown]
# The arrows are the *gradient field*: the gradient, drawn at many places. They point straight
# uphill, at right angles to the grey rings of equal cost, and they shrink towards the one critical
# point in the middle. On a round bowl they all point directly away from the bottom, so your path
# runs straight there. It took 20 gradients to get within 0.06 of it.
#
# ## 4. The length of the stride
#
# The explorer below runs your `descend` one step at a time. Its two arrows show the *next* step:
# the sideways one is the update to $w$, and the upright one is the change in cost that results.
#
# It offers two landscapes. A curve is **convex** if a straight line between any two of its points
# never passes below it. Such a curve cannot have a second, higher dip to get caught in.
#
# **Predict.** On the convex curve $w^2$, whose slope is $2w$, which rate reaches the bottom in a
# single step?
#
# <details><summary>0.5, from any start</summary>
#
# > **Right.** The step is $0.5 \cdot 2w = w$, which is exactly the distance to the bottom.
# </details>
# <details><summary>1, from any start</summary>
#
# > **Not so.** A full step of $2w$ is twice the distance to the bottom. It lands at $-w$, just as
# > high on the other side.
# </details>
# <details><summary>It depends on the start.</summary>
#
# > **Not so.** From twice as far away, the slope is twice as steep, and so the step is twice as
# > long. One rate suits every start.
# </details>

# %% [markdown]
# Now try it, and two more experiments. Press Reset between them.
#
# 1. Raise the rate until the upright arrow points *up*. Where does that begin? Press Step a few
#    times just below that rate, at it, and just above it.
# 2. On the non-convex curve, start at 2. Where do you end up with the rate 0.05? And with 0.2?

# %%
from IPython.display import display

from gdutils.explorers.divergence import RateExplorer

with needs("descend"):
    display(RateExplorer(descend))

# %% [markdown]
# On $w^2$, the rate 0.5 lands on the bottom at once, and above 1 every step makes things worse. On
# the non-convex curve, 0.05 settles in the nearer dip. The rate 0.2 leaps the hill and finds the
# deeper one, but then bounces around in it. Lower the rate without pressing Reset, and it settles.
# Bold at first and careful later is a common recipe, to which lab 7 returns.
#
# **Predict.** The curve $4w^2$ is four times as steep, with the slope $8w$. On $w^2$, things went
# wrong above the rate 1. Where do they go wrong now?
#
# <details><summary>Above 4</summary>
#
# > **Not so.** A steeper slope already makes every step longer. The rate has to go down to make up
# > for that, not up.
# </details>
# <details><summary>Still above 1</summary>
#
# > **Not so.** There is no rate that is safe on every curve. Here the rate 1 takes $w = 1$ to $-7$.
# </details>
# <details><summary>Above 0.25</summary>
#
# > **Right.** A step is the rate times the slope. With four times the slope, a quarter of the rate
# > takes the very same steps.
# </details>


# %%
def parabola(w):
    return 4 * w * w


def parabola_slope(w):
    return 8 * w


trial_rates = (0.001, 0.005, 0.03, 0.1, 0.22, 0.25, 0.26)

with needs("descend"):
    runs = {alpha: descend(parabola_slope, 1.0, alpha, 20) for alpha in trial_rates}
    for row in ((0.005, 0.03, 0.1), (0.22, 0.25, 0.26)):
        plt_runs(parabola, {f"rate {alpha}": runs[alpha] for alpha in row})

# %% [markdown]
# Each picture shows 20 steps from $w = 1$. At 0.005 the run *crawls*, and is little more than half
# way there. At 0.03 and 0.1 it **converges**: it settles at the bottom. At 0.22 every step
# overshoots and $w$ changes sign, but it lands lower each time, so this run converges too. At 0.25
# it **oscillates** between 1 and $-1$ for ever. At 0.26 it **diverges**: it climbs out of the bowl
# (look at the scale). Four times as steep means a quarter of the rate: 0.125 would land at once,
# and 0.25 is the boundary.
#
# ## 5. Recognising a run that has gone wrong
#
# A diverging run cannot grow for ever, because a float holds nothing above about
# $1.8 \times 10^{308}$. Going beyond that is **overflow**. Python writes a power of ten with an
# `e`: `4e+06` is $4 \times 10^6$, or four million, and `4e-06` is four millionths.
#
# **Predict.** A descent on the steep curve $w^4 + w^2$ diverges, in NumPy's floats. What happens
# once it gets that far?
#
# <details><summary>The program stops with an error.</summary>
#
# > **Not so.** NumPy at most warns, and carries on. That is why a ruined run can go unnoticed.
# </details>
# <details><summary>It reaches infinity, and then "not a number".</summary>
#
# > **Right.** An overflow gives `inf` or `-inf`. The next step subtracts infinity from infinity,
# > and that gives `nan`.
# </details>
# <details><summary>It reaches infinity, and stays there from then on.</summary>
#
# > **Not so.** It gets there, but the slope is then infinite too, and infinity minus infinity has
# > no answer.
# </details>


# %%
def steep(w):
    return np.power(w, 4.0) + np.power(w, 2.0)


def steep_slope(w):
    return 4 * np.power(w, 3.0) + 2 * w


# np.errstate silences NumPy's warnings about overflow, which we are causing on purpose.
with needs("descend"), np.errstate(all="ignore"):
    print(*(f"{place:.3g}" for place in descend(steep_slope, 3.0, 0.1, 9)), sep=",  ")

# %% [markdown]
# A number that overflows becomes `inf` (infinity) or `-inf`. The next step subtracts one infinity
# from another, which has no sensible answer, and gives `nan`: "not a number". Arithmetic on `nan`
# gives `nan` again, so the run never recovers. If a training run ever shows you `nan`, suspect the
# rate first.
#
# There are two traps here.

# %%
with np.errstate(all="ignore"):
    print("NumPy float, **:", np.float64(1e200) ** 2)
print("Python float, *:", 1e200 * 1e200)
try:
    1e200**2
except OverflowError:
    print("Python float, **: raises OverflowError")

print("nan > 1:", np.nan > 1, "   nan < 1:", np.nan < 1, "   nan == nan:", np.nan == np.nan)
print("np.isfinite of 5, inf and nan:", np.isfinite([5, np.inf, np.nan]))

# %% [markdown]
# First, NumPy warns and carries on, but `**` on a plain Python float stops the program. (The
# functions that the checks pass to you carry on, whichever kind of float you give them.)
#
# Second, **`<`, `>` and `==` all say False when one side is `nan`**. A test such as "is the cost
# above a million?" lets the very worst runs through. Ask `np.isfinite`, which is True only for
# ordinary numbers.
#
# Now let a program do the judging. It does not know where the bottom is, but it can look at the
# *moves*: each position minus the one before. As a run settles, its moves shrink.
#
# ### Exercise: `classify_run` (2 points)
#
# `path` is a list or 1-D array of three or more numbers. The *length* of a move is its size without
# its sign. Return the word for the first of these rules that fits:
#
# 1. `"diverging"` if the path holds `inf`, `-inf` or `nan`, or if the last move is more than 1.1
#    times as long as the first move.
# 2. `"oscillating"` if the last two moves go in opposite directions, and the last move is more than
#    0.9 times as long as the first move.
# 3. `"converging"` otherwise. That includes a run that crawls, or never moves at all.
#
# *Example.* `[5, 1, 5, 1]` has the moves $-4, 4, -4$, so it is `"oscillating"`. `[5, 1, 3, 2]` has
# the moves $-4, 2, -1$, so it is `"converging"`. `[5, 1, 9, -7]` is `"diverging"`.


# %% exercise="classify_run" points=2
def classify_run(path):
    """One of "converging", "oscillating" and "diverging"."""
    # BEGIN SOLUTION
    if not np.all(np.isfinite(path)):
        return "diverging"
    moves = np.diff(path)
    first, last = abs(moves[0]), abs(moves[-1])
    if last > 1.1 * first:
        return "diverging"
    if moves[-1] * moves[-2] < 0 and last > 0.9 * first:
        return "oscillating"
    return "converging"
    # END SOLUTION


# %%
with needs("descend", "classify_run"), np.errstate(all="ignore"):
    for alpha in (*trial_rates, 1e20):
        run = descend(parabola_slope, 1.0, alpha, 20)
        print(f"rate {alpha:<6} ends at w = {run[-1]:<10.3g} {classify_run(run)}")

# %% [markdown]
# Your function agrees with the pictures, and is not fooled by `nan`. Notice that "converging" does
# not mean "arrived": at 0.001, $w$ is still 0.85. These are rules of thumb, made for bowls. On a
# bumpy curve, a healthy run that starts near a hilltop also speeds up for a while.
#
# ## 6. The exact boundary
#
# Why 0.25? Take any parabola $\tfrac12 c\,w^2$. Its slope is $c\,w$, and the number $c$ is its
# **curvature**: how fast the slope changes as $w$ moves. For $4w^2$, $c = 8$. One step gives
#
# $$w - \alpha\,c\,w = (1 - \alpha c)\,w ,$$
#
# so every step multiplies $w$ by the same *factor*, $1 - \alpha c$. That explains all you have
# seen:
#
# | rate | factor, for $c = 8$ | each step |
# |---|---|---|
# | 0.005 | $0.96$ | removes only 4% of the distance |
# | 0.1 | $0.2$ | removes 80% |
# | 0.125 | $0$ | lands on the bottom |
# | 0.22 | $-0.76$ | changes side, and ends closer |
# | 0.25 | $-1$ | changes side, and ends just as far away |
# | 0.26 | $-1.08$ | changes side, and ends 8% further away |
#
# The run converges exactly when the factor lies between $-1$ and $1$. **On paper, solve
# $1 - \alpha c = -1$ for $\alpha$.** That is the boundary for any $c$; check that $c = 8$ gives
# 0.25.
#
# With two parameters, a bowl can be steep one way and gentle another. Take lab 2's problem, fitting
# a line $w\,x + b$ to house prices, with half the mean squared error as the cost. Its curvature is
# a table, or *matrix*, that says how fast each of the two slopes changes as each parameter moves:
#
# $$H = \begin{pmatrix} \text{mean of } x^2 & \text{mean of } x \\
# \text{mean of } x & 1 \end{pmatrix}$$
#
# Here $x$ holds the sizes of the houses. The prices only shift the bowl, and do not bend it. The
# bowl has a steepest direction and a gentlest one, and along each it is a plain parabola. Their two
# curvatures are called the **eigenvalues** of $H$. You need not know how they are found:
# `np.linalg.eigvalsh([[2, 1], [1, 2]])` takes a matrix, row by row, and returns them, here
# `[1, 3]`.
#
# **Predict.** One rate has to serve both directions. What sets the boundary?
#
# <details><summary>The steepest curvature.</summary>
#
# > **Right.** It has the lower boundary of the two, and a run that diverges in one direction is
# > lost.
# </details>
# <details><summary>The gentlest curvature.</summary>
#
# > **Not so.** The gentle direction sets how *long* the run takes. A rate near its boundary is far
# > too large for the steep one.
# </details>
# <details><summary>The average of the two.</summary>
#
# > **Not so.** Each direction has its own factor, and progress in one cannot make up for growth in
# > the other.
# </details>
#
# ### Exercise: `largest_stable_rate` (2 points)
#
# `x` is a 1-D array of two or more numbers, not all equal, which may be integers or negative.
# Return one number, not rounded: the boundary rate for fitting a line to these inputs. Every
# positive rate below it converges in both directions.
#
# *Example.* For `np.array([1.0, 2.0])`, $H$ has the rows `[2.5, 1.5]` and `[1.5, 1]`. Its
# eigenvalues are 0.07295 and 3.42705, and the result is about 0.58359.


# %% exercise="largest_stable_rate" points=2
def largest_stable_rate(x):
    """The rate above which fitting a line to the inputs x diverges."""
    # BEGIN SOLUTION
    H = np.array([[np.mean(x**2), np.mean(x)], [np.mean(x), 1]])
    curvatures = np.linalg.eigvalsh(H)
    return 2 / curvatures.max()
    # END SOLUTION


# %%
# Lab 2's houses have the sizes 1 and 2 (in 1000 square feet) and the prices 300 and 500.
# They give this bowl around the best line, whose weight w[0] is 200 and whose bias w[1] is 100.
def house_cost(w):
    dw, db = w[0] - 200, w[1] - 100
    return (2.5 * dw * dw + 3 * dw * db + db * db) / 2


def house_gradient(w):
    dw, db = w[0] - 200, w[1] - 100
    return np.array([2.5 * dw + 1.5 * db, 1.5 * dw + db])


with needs("descend", "largest_stable_rate"), np.errstate(all="ignore"):
    sizes = np.array([1.0, 2.0])
    boundary, in_feet = np.hstack([largest_stable_rate(sizes), largest_stable_rate(1000 * sizes)])
    print(f"Sizes in 1000 square feet: {boundary:.5f}")
    print(f"Sizes in square feet:      {in_feet:.7f}")
    curves = {}
    for share in (0.98, 1, 1.02):
        run = descend(house_gradient, np.zeros(2), share * boundary, 100)
        curves[f"{share:.0%} of boundary"] = [house_cost(point) for point in run]
    plt_cost_curves(curves)

# %% [markdown]
# On a *log scale*, equal distances stand for equal factors, so a cost that is multiplied by the
# same amount at each step draws a straight line. Two per cent below your boundary, the cost falls.
# Two per cent above, it climbs. (Lab 2's rate of 0.8 never had a chance.) The steepest direction
# decides, because a run that diverges in one direction is lost whatever it does in the other.
#
# ### Written question (2 points)
#
# With the same houses measured in square feet, the boundary fell from 0.58 to 0.0000008. A friend
# says: "No matter. Take a rate just below that, and descent will be as quick as ever." In three to
# five sentences, explain why the boundary fell, and use the factor $1 - \alpha c$ to say whether
# your friend is right. The gentlest curvature is now about 0.1. (Double-click the next cell to
# write in it.)

# %% [markdown] question="why_units_matter" points=2
# The inputs are 1000 times as large, so the mean of x², and with it the steepest curvature, is
# about a million times as large. The factor in that direction must stay above -1, so the rate must
# be below 2 / c, which is about a million times smaller. My friend is wrong, because the same rate
# has to serve the gentle direction. There the factor is 1 - 0.0000008 × 0.1, so nearly 1 that the
# run needs tens of millions of steps.
#
# **Marking guide.** "A small rate is slow", without the two directions, does not earn the second
# item.
#
# - (1) You explain why the boundary fell: larger inputs raise the largest curvature, and the
#   boundary is 2 divided by it.
# - (1) You show that the friend is wrong: at so small a rate the factor in the gentle direction is
#   almost 1, so the run crawls.

# %% [markdown]
# ## 7. When you cannot calculate, sweep
#
# Most costs are not parabolas, and their curvature is unknown. So people try a short run at each of
# several rates. As you have just seen, the right one may be near 1 or near a millionth, so trying
# 0.1, 0.2, 0.3 is no use. We **sweep by powers of ten**: $10^{-3} = 0.001$, $10^{-2} = 0.01$, and
# so on.
#
# **Predict.** Draw the final cost against the rate in your head, with small rates on the left. What
# is its shape?
#
# <details><summary>A valley with two like sides.</summary>
#
# > **Not so.** The two faults are not alike. A tiny rate leaves the cost near where it began, while
# > a large one multiplies it at every step.
# </details>
# <details><summary>A slope that falls all the way.</summary>
#
# > **Not so.** It falls only as far as the boundary. Every rate beyond that diverges.
# </details>
# <details><summary>A long slope, then a wall.</summary>
#
# > **Right.** Larger rates get further in the same number of steps, until the boundary is crossed
# > and the cost explodes.
# </details>
#
# ### Exercise: `sweep_rates` (2 points)
#
# `trial(rate)` takes one rate, does a short run, and returns its final cost: a positive number, or
# `inf` or `nan` if the run overflowed. `lowest` and `highest` are integers, with
# `lowest <= highest`. Return `rates, costs, best`:
#
# - `rates`: a list or array of the powers of ten from $10^{\text{lowest}}$ up to
#   $10^{\text{highest}}$, both included;
# - `costs`: a list or array of what `trial` returns for each, with any `inf` and `nan` left in;
# - `best`: the rate with the lowest finite cost, or `None` if no cost is finite. There are no ties.
#
# *Example.* With `lowest = -2` and `highest = 1`, the rates are `[0.01, 0.1, 1, 10]`. If their
# costs are `[7, 2, inf, nan]`, then `best` is 0.1.


# %% exercise="sweep_rates" points=2
def sweep_rates(trial, lowest, highest):
    """Try each power of ten. Return rates, costs, best."""
    # BEGIN SOLUTION
    rates = [10.0**power for power in range(lowest, highest + 1)]
    costs = [trial(rate) for rate in rates]
    best, best_cost = None, np.inf
    for i, cost in enumerate(costs):
        if cost < best_cost:
            best, best_cost = rates[i], cost
    return rates, costs, best
    # END SOLUTION


# %%
def house_trial(rate):
    return house_cost(descend(house_gradient, np.zeros(2), rate, 150)[-1])


with needs("descend", "sweep_rates"), np.errstate(all="ignore"):
    plt_sweep(*sweep_rates(house_trial, -5, 2))

# %% [markdown]
# It is a long slope that ends at a cliff. Too small a rate wastes time, but too large a one ruins
# everything: the rate 1 ends with a cost of about $10^{120}$, 10 with `inf`, and 100 with `nan`.
# Without knowing any curvature, your sweep chose 0.1, the last power of ten below the boundary of
# 0.58. To do better, sweep again more finely between the winner and the cliff.
#
# ## 8. Let each step choose its rate
#
# On the steep curve $w^4 + w^2$, no single rate is good. The walls are sharply curved and need a
# tiny one, with which the gentle floor takes ages. **Backtracking** chooses anew at every step: try
# a bold rate, and halve it until the step is good enough.
#
# What is good enough? With the slope $g$, a step moves $w$ by $-\alpha g$. If the ground were a
# straight ramp, the cost would fall by the slope times the distance, $\alpha g^2$. That is what the
# slope *promises*. We accept a step that delivers at least half of the promise:
#
# $$f(w - \alpha g) \;\le\; f(w) - \tfrac12\,\alpha\,g^2$$
#
# This is the *Armijo condition*. Merely asking for a lower cost would accept a step that leaps
# across the valley and gains next to nothing. A smooth curve looks straight from close enough, so
# the halving always comes to an end.
#
# **Predict.** Every step begins by trying the same bold rate. As the run nears the bottom, what
# happens to the rates that are accepted?
#
# <details><summary>They get smaller, for a careful landing.</summary>
#
# > **Not so.** The *steps* get shorter by themselves, as the slope fades. The rate need only suit
# > the curvature, which is lowest at the bottom.
# </details>
# <details><summary>They get larger.</summary>
#
# > **Right.** The floor is less sharply curved than the walls, so the slope's promise holds for a
# > larger rate.
# </details>
# <details><summary>They stay the same, as the curve does.</summary>
#
# > **Not so.** That holds on a parabola, whose curvature is the same everywhere. This one's is 110
# > at $w = 3$, and 2 at the bottom.
# </details>
#
# ### Exercise: `backtrack` (3 points)
#
# Take **one** step from the number `w`, where the cost `f(w)` and the slope `gradient(w)` are
# finite. Try `rate` itself, then half of it, then a quarter, and so on, always from the same `w`.
# Stop at the first rate that meets the condition. Return `new_w, rate`: where that step lands, and
# the rate that was accepted.
#
# A bold try may overflow, so that `f` returns `inf` or `nan`. Such a try is not accepted.
#
# *Example.* For $f(w) = 4w^2$ at $w = 1$, the cost is 4 and the slope is 8. Starting from the rate
# 0.4, the result is `(0.2, 0.1)`:
#
# | rate | lands at | cost there | must be at most | accepted? |
# |---|---|---|---|---|
# | 0.4 | $-2.2$ | $19.36$ | $-8.8$ | no |
# | 0.2 | $-0.6$ | $1.44$ | $-2.4$ | no |
# | 0.1 | $0.2$ | $0.16$ | $0.8$ | yes |


# %% exercise="backtrack" points=3
def backtrack(f, gradient, w, rate):
    """One step, with the rate halved until it is good enough. Return new_w, rate."""
    # BEGIN SOLUTION
    cost, slope = f(w), gradient(w)
    while True:
        new_w = w - rate * slope
        if f(new_w) <= cost - rate * slope**2 / 2:
            return new_w, rate
        rate = rate / 2
    # END SOLUTION


# %%
with needs("descend", "backtrack"), np.errstate(all="ignore"):
    bold_rate = 0.8
    visited, accepted = [3.0], []
    for _ in range(10):
        landed, alpha = np.hstack(backtrack(steep, steep_slope, visited[-1], bold_rate))
        visited.append(landed)
        accepted.append(alpha)
    print("Accepted rates:", *(f"{alpha:g}" for alpha in accepted))
    curves = {
        f"fixed rate {alpha}": steep(descend(steep_slope, 3.0, alpha, 10)) for alpha in (0.01, 0.1)
    }
    curves[f"backtracking from {bold_rate}"] = steep(visited)
    plt_cost_curves(curves, ceiling=1e6)

# %% [markdown]
# The fixed rate 0.1 is the run that overflowed in section 5, and 0.01 is safe but slow.
# Backtracking is cautious on the wall, and then takes *larger* rates as the curve flattens, ending
# at 0.4. The price is some extra values of $f$ at every step, which is why it is rare where one
# value means a pass through a huge data set.
#
# ## 9. Where you start matters
#
# A good rate gets you to level ground. On a non-convex curve, that need not be the lowest ground.
# The usual remedy uses both kinds of search: descend from several starts, and then keep the best of
# the places where they end.
#
# **Predict.** Look back at the wavy curve of section 1. With a small rate, which of the starts
# $-2$, 0.5, 0.9 and 2 will reach the global minimum?
#
# <details><summary>All four</summary>
#
# > **Not so.** Descent feels only the slope underfoot. With small steps it cannot climb a hill to
# > reach a deeper dip.
# </details>
# <details><summary>Only −2</summary>
#
# > **Not so.** It does, but it is not alone. The start 0.5 is nearer to the higher dip, yet the
# > ground there slopes towards the deeper one.
# </details>
# <details><summary>−2 and 0.5</summary>
#
# > **Right.** What counts is the side of the hilltop, at 0.68, on which a run starts.
# </details>
# <details><summary>0.5 and 0.9</summary>
#
# > **Not so.** These are the two nearest to it, but the hilltop at 0.68 lies between them and sends
# > them opposite ways.
# </details>


# %%
def wavy_slope(w):
    return 3 * np.cos(3 * w) + 2 * w


with needs("argmin_search", "descend"):
    descents = [descend(wavy_slope, first_w, 0.06, 15) for first_w in (-2.0, 0.5, 0.9, 2.0)]
    for run in descents:
        print(f"from {run[0]:4.1f} to {run[-1]:5.2f}, cost {wavy(run[-1]):5.2f}")
    ends = np.array([run[-1] for run in descents])
    print("The best end: w = {:.3f}, cost {:.3f}".format(*np.hstack(argmin_search(wavy, ends))))
    display(animate_descents(wavy, descents))

# %% [markdown]
# The hilltop at 0.68 divides them. The two runs that start to its left reach the global minimum,
# and the two to its right settle in the higher dip, with no way of knowing that there is a better
# one. More starts improve your chances, but guarantee nothing.
#
# ### Written question (2 points)
#
# A run on a smooth cost that you cannot draw has stopped moving, and its slope is zero. Your friend
# says: "By Fermat's theorem, this is the global minimum." In two to four sentences, say what is
# wrong with that, what else the point could be, and what you would do to find out more.

# %% [markdown] question="what_level_ground_means" points=2
# Fermat's theorem says that a minimum has zero slope, not that a point with zero slope is a
# minimum. The point could be a local minimum with a deeper one elsewhere, or even a hilltop or a
# level shelf. I would run again from slightly to each side, to see whether the run comes back, and
# from several distant starts, to compare the final costs. Unless the cost is known to be convex,
# even that is evidence and not proof.
#
# **Marking guide.** "Take more steps" earns nothing.
#
# - (1) You see that the theorem is used backwards, and name something else that the point could be,
#   such as a local minimum, a hilltop or a shelf.
# - (1) You propose a sound test: run from several starts and compare their costs, or show that the
#   cost is convex.

# %% [markdown]
# ## Recap
#
# - The **min** is the lowest value and the **argmin** is where it lies. To maximise $f$, minimise
#   $-f$.
# - Descent looks for a **critical point**. On a convex cost, that is a global minimum. On others,
#   try several starts.
# - On a parabola, each step multiplies the distance to the bottom by $1 - \alpha c$. The largest
#   **curvature** sets the boundary between converging and diverging.
# - Divergence ends in `inf` and `nan`, and `nan` slips through comparisons.
# - When the curvature is unknown, **sweep** by powers of ten, or **backtrack**.
#
# **Further reading**
#
# - Gabriel Goh, "Why Momentum Really Works", *Distill*, 2017: its first part follows the factor
#   $1 - \alpha c$ into many dimensions, with interactive pictures.
# - Boyd and Vandenberghe, *Convex Optimization*, sections 9.2 and 9.3: backtracking, and how fast
#   gradient descent converges.
# - Nocedal and Wright, *Numerical Optimization*, chapter 3: ways to choose the length of a step.

# %% [markdown]
# ## Before you hand in
#
# Choose *Kernel > Restart Kernel and Run All Cells*, and save the notebook. The next cell counts
# your points so far, and says what is left to do. Hand in the `.ipynb` file itself, not a PDF.

# %%
from gdutils import progress

progress()
