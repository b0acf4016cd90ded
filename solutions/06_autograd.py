# %% [markdown]
# # Lab 6: Let the computer differentiate
#
# Gradient descent needs a gradient. Working one out on paper is slow, one lost minus sign spoils
# it, and you must start again whenever the model changes. In this lab you hand the job to the
# computer. You write only the function, and fit two different models without deriving a slope for
# either. This is how neural networks are trained in practice.
#
# **By the end you can**
#
# - get exact derivatives as formulas, with SymPy;
# - get the gradient of ordinary Python code with autograd, and fit a model with it;
# - teach autograd a new operation, and check what you taught it;
# - choose between symbolic, automatic and numerical differentiation, from your own measurements.
#
# **You need** Python functions and loops, NumPy arrays, and the idea of gradient descent (lab 2).
# Allow 90 minutes.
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
import autograd.numpy as np  # NumPy, in a version that autograd can follow
import matplotlib.pyplot as plt
import sympy as sp
from autograd import grad, value_and_grad
from autograd.extend import defvjp, primitive

from gdutils import check, hint, needs

# %%
from gdutils.plots.autodiff import plt_comparison, plt_route, plt_tangents
from gdutils.plots.curves import plt_curves
from gdutils.plots.style import panels

# %% [markdown]
# ## 1. Formulas in, formulas out: SymPy
#
# Python calculates with *floats*, which keep about 16 digits. SymPy calculates as you do on paper:
# a third stays a third, and a letter can stand for any number. Such a letter is a *symbol*, and
# arithmetic on symbols builds a *formula*.
#
# **Predict.** Where is $\sqrt{2}$ squared exactly equal to 2?
#
# <details><summary>Both in floats and in SymPy.</summary>
#
# > **Not so.** The digits of $\sqrt{2}$ never end, so a float holds a number just beside it. Its
# > square is 2.0000000000000004.
# </details>
# <details><summary>Only in SymPy.</summary>
#
# > **Right.** SymPy keeps $\sqrt{2}$ as "the root of 2", and knows what squaring does to that. A
# > float has to round it first.
# </details>
# <details><summary>In neither: a computer must round.</summary>
#
# > **Not so.** It must if it stores digits. SymPy stores the formula itself.
# </details>

# %%
print("floats:    ", np.sqrt(2) ** 2, "and", 1 / 10 + 2 / 10)
print("SymPy:     ", sp.sqrt(2) ** 2, "and", sp.Rational(1, 10) + sp.Rational(2, 10))
print("30 digits: ", sp.sqrt(2).evalf(30))

u, v = sp.symbols("u v")
square = (u + 2 * v) ** 2
print("expand:    ", sp.expand(square))
print("factor:    ", sp.factor(u**2 - 9 * v**2))
print("simplify:  ", sp.simplify(sp.sin(u) ** 2 + sp.cos(u) ** 2))
print("subs u:    ", square.subs(u, 1))
print("subs both: ", square.subs({u: 1, v: 3}))
print("unchanged: ", square)

# %% [markdown]
# Floats miss by a whisker, and SymPy does not. `subs` *substitutes* numbers for symbols. As the
# last line shows, it returns a new formula and leaves the old one as it was.
#
# SymPy also knows the rules of calculus. `sp.diff(formula, u)` is the *derivative*: the formula for
# the slope when only `u` moves. `sp.integrate` goes the other way, from a slope to a function
# that has it. This is **symbolic differentiation**.

# %%
wiggle = u * sp.sin(u**2)
print("formula:          ", wiggle)
print("its derivative:   ", sp.diff(wiggle, u))
print("its integral:     ", sp.integrate(wiggle, u))
print("and back again:   ", sp.diff(sp.integrate(wiggle, u), u))
print("u**3 * v, along v:", sp.diff(u**3 * v, v))

# %% [markdown]
# A function of several variables has one slope for each, and the list of them is its *gradient*.
#
# **Predict.** To find the slope of $u^2$ at $u = 3$ you have to substitute and to differentiate.
# Which comes first?
#
# <details><summary>Differentiating.</summary>
#
# > **Right.** That gives the formula $2u$, and substituting then gives 6.
# </details>
# <details><summary>Substituting.</summary>
#
# > **Not so.** That turns $u^2$ into the constant 9, and the slope of a constant is 0.
# </details>
# <details><summary>Either: the result is the same.</summary>
#
# > **Not so.** One order gives 6, and the other 0. Once $u$ has been replaced, nothing is left that
# > can move.
# </details>
#
# ### Exercise: `symbolic_gradient` (2 points)
#
# `formula` is a SymPy formula, `variables` is a list of one or more symbols, and `point` is a list
# with a number for each of them. Return a list with the slope along each variable at that point, in
# the order of `variables`. SymPy numbers such as `2*cos(3)` are fine, and so are floats, but no
# symbol may be left in them. A variable that is not in the formula has the slope 0.
#
# *Example.* The slopes of $u^2 v$ are $2uv$ along $u$ and $u^2$ along $v$. So
# `symbolic_gradient(u**2 * v, [u, v], [3, 5])` gives `[30, 9]`.


# %% exercise="symbolic_gradient" points=2
def symbolic_gradient(formula, variables, point):
    """The slope of the formula along each variable, at the point."""
    # BEGIN SOLUTION
    values = dict(zip(variables, point, strict=True))
    return [sp.diff(formula, variable).subs(values) for variable in variables]
    # END SOLUTION


# %%
with needs("symbolic_gradient"):
    print("slope at u = 1:", symbolic_gradient(wiggle, [u], [1])[0])
    places = [0.3, 1.0, 1.8, 2.2]
    wiggle_slopes = [symbolic_gradient(wiggle, [u], [place])[0] for place in places]
    # lambdify turns a formula into an ordinary function of numbers.
    plt_tangents(sp.lambdify(u, wiggle), places, wiggle_slopes)

# %% [markdown]
# Each dashed line has the slope that your function gave, and just touches the curve. The order
# matters: substitute first and $u^2$ becomes the constant 9, whose slope is 0.
#
# So why not use SymPy for everything? Feed a small formula into itself a few times, as a network
# feeds one layer into the next, and count the operations in the derivative.

# %%
nested = u
for depth in range(1, 7):
    nested = nested * (1 - nested)
    print(f"depth {depth}: {sp.count_ops(sp.diff(nested, u)):4} operations in the derivative")

# %% [markdown]
# Each pass of that loop adds two operations to the program, but the written-out derivative more
# than doubles. This is called *expression swell*. And SymPy cannot follow a `while u > 1:` at all,
# because a symbol has no value to compare.
#
# ## 2. Code in, slopes out: autograd
#
# We seldom want the formula. We want the slope *at one point*. **Automatic differentiation** runs
# your function on actual numbers and records every small operation on the way: add, multiply, sine.
# It knows the slope of each, and it combines them by the *chain rule*: if $a$ moves 3 times as fast
# as $x$, and $b$ moves 2 times as fast as $a$, then $b$ moves 6 times as fast as $x$.
#
# `grad(f)` takes a function and returns **a new function**, which gives the gradient. So there are
# two pairs of brackets in `grad(f)(point)`. `value_and_grad(f)` gives the value as well. Here they
# are on *Rosenbrock's function*, a curved valley that is a classic test for descent methods.
#
# **Predict.** Read the code in the next cell. At which point is the function 0, its lowest value?
#
# <details><summary>(0, 0)</summary>
#
# > **Not so.** The second square is 0 there, but the first is $(1 - 0)^2 = 1$.
# </details>
# <details><summary>(1, 0)</summary>
#
# > **Not so.** The first square is 0 there, but the second needs `p[1]` to equal the square of
# > `p[0]`. The value is 100.
# </details>
# <details><summary>(1, 1)</summary>
#
# > **Right.** Both squares must be 0. The first needs `p[0]` to be 1, and the second then needs
# > `p[1]` to be 1.
# </details>


# %%
def rosenbrock(p, factor=100):
    return (1 - p[0]) ** 2 + factor * (p[1] - p[0] ** 2) ** 2


print("value and gradient at (0, 0):", *value_and_grad(rosenbrock)(np.array([0.0, 0.0])))
print("gradient at (1, 1):", grad(rosenbrock)(np.array([1.0, 1.0])))
try:
    grad(rosenbrock)(np.array([0, 0]))
except TypeError as problem:
    print("with integers:", problem)

# %% [markdown]
# At the bottom, $(1, 1)$, both slopes are zero. The last line shows the commonest autograd error. A
# slope is about tiny changes, and an integer cannot change by a tiny amount, so **give autograd
# floats**: `0.0` for `0`, and `array.astype(float)` for an array. (With an array of integers you
# may even get no error, only a gradient with its decimals cut off.)
#
# Now gradient descent needs nothing but the function. With the learning rate $\alpha$, one step is
#
# $$\text{point} \leftarrow \text{point} - \alpha \cdot \text{gradient at that point}$$
#
# **Predict.** On the bowl $x^2 + y^2 + z^2$, from $(4, -3, 1)$, which coordinate is the first to
# halve?
#
# <details><summary>x, which has the steepest slope</summary>
#
# > **Not so.** It moves four times as fast as $z$, but it also has four times as far to go.
# </details>
# <details><summary>z, which has the least way to go</summary>
#
# > **Not so.** It has a quarter as far to go as $x$, but its slope is only a quarter as steep.
# </details>
# <details><summary>All three together</summary>
#
# > **Right.** Each slope is twice its own coordinate, so every step takes the same share off all
# > three.
# </details>
#
# ### Exercise: `minimise` (2 points)
#
# `f` takes a 1-D array and returns one number. `start` is a 1-D array of any length, and may hold
# integers. Take exactly `steps` steps (1 or more) with the rate `alpha`, with gradients from
# autograd. Return the whole path, as a list of points or a 2-D array with a point in each row: the
# start, and then the point after each step, `steps + 1` in all.
#
# *Example.* The gradient of $x^2 + y^2 + z^2$ at $(4, -3, 1)$ is $(8, -6, 2)$. With $\alpha = 0.25$
# and 2 steps, the path is `[[4, -3, 1], [2, -1.5, 0.5], [1, -0.75, 0.25]]`.


# %% exercise="minimise" points=2
def minimise(f, start, alpha, steps):
    """The path of gradient descent on f: the start, and the point after each step."""
    # BEGIN SOLUTION
    gradient = grad(f)
    point = start.astype(float)
    path = [point]
    for _ in range(steps):
        point = point - alpha * gradient(point)
        path.append(point)
    return np.array(path)
    # END SOLUTION


# %%
with needs("minimise"):
    bowl_start = np.array([4, -3, 1])
    bowl_path = np.array(minimise(lambda p: p[0] ** 2 + p[1] ** 2 + p[2] ** 2, bowl_start, 0.1, 30))
    print("after 30 steps:", bowl_path[-1].round(4))
    coordinates = {"x": bowl_path[:, 0], "y": bowl_path[:, 1], "z": bowl_path[:, 2]}
    plt_curves(range(31), coordinates, "step", "coordinate", "Down the bowl x² + y² + z²")

# %% [markdown]
# Every step takes a fifth off each coordinate, so all three fade together towards the bottom at
# $(0, 0, 0)$. (`lambda p: ...` is a short way to write a function without naming it.)
#
# Nothing in your code mentions a bowl. Give it a harder function, and autograd supplies the harder
# gradient.

# %%
with needs("minimise"):
    valley_path = minimise(rosenbrock, np.array([-0.5, 1.0]), 0.002, 800)
    print("after 800 steps:", np.round(valley_path[-1], 3))
    plt_route(rosenbrock, valley_path, lowest=(1, 1))

# %% [markdown]
# The grey lines are *contours*: as on a map, each joins points of equal height. The path drops into
# the valley and crawls round the bend. After 800 steps it is still short of the bottom. Autograd
# makes gradients easy, but it does not make descent fast: that is for lab 7.
#
# ## 3. Through loops, and slopes of slopes
#
# Autograd records what your code *does*, so `if` and `while` are no obstacle. This function builds
# the sine from its *Taylor series* $x - x^3/6 + x^5/120 - \dots$, up to and including the first
# term that is smaller than 0.001. How often the loop runs depends on $x$.
#
# **Predict.** The slope of the true sine at $\pi$ is $-1$. What will autograd say for
# `taylor_sine`?
#
# <details><summary>Exactly −1, as autograd is exact.</summary>
#
# > **Not so.** It does say $-1$ for the true sine. But autograd does not know what a function is
# > *meant* to compute.
# </details>
# <details><summary>Nearly −1, but not quite.</summary>
#
# > **Right.** It says $-0.9999$, though for the true sine it says $-1$. So the gap has to do with
# > this function, and the written question asks you how.
# </details>
# <details><summary>Nothing: a loop has no derivative.</summary>
#
# > **Not so.** Autograd never sees the loop, only the additions and multiplications that it carries
# > out.
# </details>

# %%
import autograd.numpy as anp  # The same as this lab's np, under a name that says whose it is


def taylor_sine(x):
    term = total = x
    power = 1
    while anp.abs(term) >= 0.001:
        power += 2
        term = -term * x**2 / (power * (power - 1))
        total = total + term
    return total


print(f"slope of taylor_sine at pi: {grad(taylor_sine)(np.pi):.10f}")
print(f"slope of anp.sin at pi:     {grad(anp.sin)(np.pi):.10f}")

# %% [markdown]
# ### Written question (2 points)
#
# A friend sees $-0.9999$ and says: "So autograd only estimates slopes, by nudging the input a
# little." In two to four sentences, say what autograd really does and where the missing 0.0001
# comes from. What would you change to get closer to $-1$? (Double-click the next cell to write in
# it.)

# %% [markdown] question="why_not_minus_one" points=2
# Autograd nudges nothing: it applies the chain rule to the operations that actually ran, and so
# gives their exact slope, apart from rounding. But what ran is not the sine. It is a polynomial
# that stops after a few terms, and the slope of that polynomial at pi is -0.9999. Lowering the
# 0.001 in the loop adds terms, and brings the slope closer to -1.
#
# **Marking guide.** Blaming rounding in floats does not earn the second item.
#
# - (1) You say that autograd gives the exact derivative of the code that ran, with no nudge or step
#   size.
# - (1) You trace the gap to the series being cut short, and would lower the threshold to add more
#   terms.

# %% [markdown]
# A derivative from autograd is a function like any other, so it can be differentiated again. The
# *second derivative* is the slope of the slope: it says how sharply the curve bends. `grad` wants a
# function that returns one number; for one that acts on each entry of an array, as `np.tanh` does,
# `elementwise_grad` gives the slope at every entry at once.
#
# **Predict.** The S-shaped curve tanh is steepest at 0, where its slope is 1. What is its second
# derivative there?
#
# <details><summary>0</summary>
#
# > **Right.** The slope is at its peak there, and at a peak a curve is level. So the slope of the
# > slope is 0.
# </details>
# <details><summary>1</summary>
#
# > **Not so.** That is the first derivative. The second says how fast the slope is *changing*.
# </details>
# <details><summary>Its largest value</summary>
#
# > **Not so.** Steep is not the same as sharply bent. At 0 the curve is almost straight, between a
# > bend one way and a bend the other.
# </details>

# %%
from autograd import elementwise_grad, hessian, jacobian

grid = np.linspace(-3, 3, 201)
first = elementwise_grad(anp.tanh)
second = elementwise_grad(first)
third = elementwise_grad(second)
family = {"tanh": np.tanh(grid), "first": first(grid), "second": second(grid), "third": third(grid)}
plt_curves(grid, family, "x", "value", "tanh and its derivatives")
plt.show()

# %% [markdown]
# Each curve is the slope of the one before. Where the first derivative peaks it is level, so the
# second is 0.
#
# With several inputs, slopes come in tables. If a function also has several outputs, its
# **Jacobian** has a row for each output and a column for each input. The **Hessian** is the
# Jacobian of the gradient: row $i$, column $j$ says how fast slope $i$ changes as input $j$ moves.


# %%
def area_and_perimeter(sides):
    return anp.array([sides[0] * sides[1], 2 * sides[0] + 2 * sides[1]])


print("Jacobian for a 3 by 5 rectangle:")
print(jacobian(area_and_perimeter)(np.array([3.0, 5.0])))
print("Hessian of Rosenbrock's function, with factor 105, at the bottom:")
print(hessian(rosenbrock)(np.array([1.0, 1.0]), factor=105))

# %% [markdown]
# Lengthen the first side, and the area grows 5 times as fast and the perimeter twice as fast: that
# is the Jacobian's first column. The Hessian's large entries are the valley's steep walls. They are
# why the descent above needed so small a learning rate.
#
# ## 4. Fit a line without deriving anything
#
# To test a way of learning, make data for which you know the truth. Ours will be 100 samples of
#
# $$y = 2x + 1 + \text{noise}$$
#
# and the computer has to find the 2 and the 1. Random numbers come from a *generator*, made with
# `rng = np.random.default_rng(seed)`. The same seed gives the same numbers again, so that an
# experiment can be repeated. Two of its methods are enough here:
#
# - `rng.uniform(low, high, size)` gives `size` numbers, equally likely anywhere in that range;
# - `rng.normal(centre, spread, size)` gives numbers from a bell curve. About two in three lie
#   within one `spread` (the *standard deviation*) of the centre.
#
# **Predict.** Will the line that fits 100 noisy samples best be exactly $2x + 1$?
#
# <details><summary>Yes, since the noise averages out.</summary>
#
# > **Not so.** It mostly does, but 100 random numbers hardly ever cancel exactly.
# </details>
# <details><summary>Yes, if we take enough steps.</summary>
#
# > **Not so.** More steps bring us nearer to the best line for *these samples*. They cannot tell
# > signal from noise.
# </details>
# <details><summary>No, but it will be close.</summary>
#
# > **Right.** The best line follows these samples, noise and all. With more samples it would tend
# > to be closer still.
# </details>
#
# ### Exercise: `noisy_line` (1 point)
#
# Return `x, y`: two 1-D arrays (or lists) of `m` numbers each. Draw each `x` uniformly between $-2$
# and $2$. Its `y` is $w\,x + b$ plus a normal random number of its own, with centre 0 and standard
# deviation `noise`, which may be 0. Take all random numbers from `rng`, in any order you like.
#
# *Example.* `noisy_line(rng, 3, 2, 1, 0.1)` might draw `x = [0.5, -1, 1.5]`. The line gives
# `[2, -1, 4]` there, so `y` might be `[2.08, -1.13, 3.97]`.


# %% exercise="noisy_line" points=1
def noisy_line(rng, m, w, b, noise):
    """m random samples x, y that scatter around the line (w, b)."""
    # BEGIN SOLUTION
    x = rng.uniform(-2, 2, m)
    y = w * x + b + rng.normal(0, noise, m)
    return x, y
    # END SOLUTION


# %%
with needs("noisy_line"):
    x_line, y_line = map(np.array, noisy_line(np.random.default_rng(6), 100, 2, 1, 0.5))
    print("the first x:", x_line[:5].round(2))
    print("the first y:", y_line[:5].round(2))

# %% [markdown]
# Next we need a *loss* (another word for a cost): one number that says how badly a line fits. The
# usual one is the **mean squared error**. Take each sample's error, which is the line's prediction
# $w\,x + b$ minus the actual $y$, square it, and average over the samples. There is no half in
# front this time. It only served to tidy a derivative, and you will not be writing one.
#
# Autograd does its recording by passing in `w` and `b` inside wrappers, which error messages call
# `ArrayBox`. Whatever is calculated from them is wrapped too, and must stay so:
#
# | Autograd loses track in | Write instead |
# |---|---|
# | `math.exp(a)`, `float(a)`, `a.item()` | `np.exp(a)`, and plain `a` |
# | `results[i] = a`, on an array | whole-array arithmetic, a list, or a running total |
# | `a.dot(c)`, `np.average(a)` | `np.dot(a, c)`, `np.mean(a)` |
# | some functions of plain `import numpy` | the `np` of this lab, which is `autograd.numpy` |
#
# So do not import NumPy again in this lab. If a cell has run `import numpy as np`, deleting the
# line is not enough: run the first code cell again.
#
# ### Exercise: `mse` (1 point)
#
# `x` and `y` are 1-D arrays of the same length, from 1 up, and `w` and `b` are floats. Return the
# mean squared error as one number, not rounded. The check also asks autograd for its slopes along
# `w` and `b`, so keep to the right of the table.
#
# *Example.* For `x = [1, 2]`, `y = [4, 2]`, $w = 2$ and $b = 1$, the predictions are 3 and 5 and
# the errors are $-1$ and 3. The result is $(1 + 9) / 2 = 5$.


# %% exercise="mse" points=1
def mse(x, y, w, b):
    """The mean squared error of the line (w, b) on the data (x, y)."""
    # BEGIN SOLUTION
    errors = w * x + b - y
    return np.mean(errors**2)
    # END SOLUTION


# %%
with needs("noisy_line", "mse"):
    print("loss at w = 0, b = 0:", np.round(mse(x_line, y_line, 0.0, 0.0), 3))
    print("loss at w = 2, b = 1:", np.round(mse(x_line, y_line, 2.0, 1.0), 3))

# %% [markdown]
# Even the true line has a loss, because no line can predict the noise. It is near $0.5^2 = 0.25$.
#
# `mse` has four arguments, and `grad` differentiates along the **first** unless you say otherwise.
# You choose with `argnum`, which counts from 0. A tuple of positions gives a tuple of slopes.


# %%
def volume(length, width, height):
    return length * width * height


print("along length:          ", grad(volume)(2.0, 3.0, 5.0))
print("along width:           ", grad(volume, argnum=1)(2.0, 3.0, 5.0))
print("along length and width:", *grad(volume, argnum=(0, 1))(2.0, 3.0, 5.0))

# %% [markdown]
# ### Exercise: `fit_model` (2 points)
#
# `loss(x, y, w, b)` is any function that autograd can differentiate. Start with $w$ and $b$ both
# zero, and take exactly `steps` steps (1 or more) of gradient descent on it with the rate `alpha`.
# In each step, measure both slopes before either parameter moves. Return the final `w, b`.
#
# The check passes in a loss of its own, so a slip in `mse` costs you nothing here.
#
# *Example.* For `x = [1, 2]` and `y = [4, 2]`, the slopes of `mse` at zero are $-8$ along $w$ and
# $-6$ along $b$. So `fit_model(mse, x, y, 0.1, 1)` gives `(0.8, 0.6)`.


# %% exercise="fit_model" points=2
def fit_model(loss, x, y, alpha, steps):
    """Descend on loss(x, y, w, b) from zero. Return w, b."""
    # BEGIN SOLUTION
    gradient = grad(loss, argnum=(2, 3))
    w, b = 0.0, 0.0
    for _ in range(steps):
        dj_dw, dj_db = gradient(x, y, w, b)
        w = w - alpha * dj_dw
        b = b - alpha * dj_db
    return w, b
    # END SOLUTION


# %%
def on_arrays(loss):
    """Your loss, made to work even if your fit_model hands it lists."""
    return lambda x, y, w, b: loss(np.array(x), np.array(y), w, b)


with needs("noisy_line", "mse", "fit_model"):
    w_line, b_line = fit_model(on_arrays(mse), x_line, y_line, 0.1, 100)
    print("your fit, w and b:  ", np.round([w_line, b_line], 4))
    print("NumPy's best line:  ", np.polyfit(x_line, y_line, 1).round(4))

# %% [markdown]
# Your descent agrees with `np.polyfit`, which calculates the best line directly. Both are near 2
# and 1, but not on them: they fit these 100 samples, noise and all.
#
# Never trust a fit that you have not seen. In Matplotlib you draw on an *axes* object, `ax`:
#
# | Call | Does |
# |---|---|
# | `ax.scatter(across, up)` or `ax.plot(across, up, "o")` | draws separate points |
# | `ax.plot(across, up, color="red")` | joins points with a line, in the order given |
# | `ax.set_xlabel("text")`, `ax.set_ylabel("text")` | names the two directions |
#
# ### Exercise: `plot_fit` (2 points)
#
# `x` and `y` are 1-D arrays of two or more samples, in no particular order. `model` is a function
# that takes an array of inputs and returns their predictions, and it need not be a straight line.
# Using the methods of `ax`, and making no figure of your own:
#
# - draw the samples as separate points, with `x` across;
# - draw the model as one line that runs from the smallest `x` to the largest (or beyond) without
#   doubling back. Take its predictions at the sorted `x`, or on a finer grid of your own;
# - label both axes, with any words.
#
# Colours, titles and legends are up to you, and you need not return anything.
#
# *Example.* For `x = [3, 1, 2]`, `y = [8, 2, 5]` and a model that squares its input, the points are
# (3, 8), (1, 2) and (2, 5), and the line may run through (1, 1), (2, 4) and (3, 9).


# %% exercise="plot_fit" points=2
def plot_fit(ax, x, y, model):
    """Draw the samples and the model's curve on ax."""
    # BEGIN SOLUTION
    ax.scatter(x, y, color="grey", s=15)
    across = np.sort(x)
    ax.plot(across, model(across))
    ax.set_xlabel("x")
    ax.set_ylabel("y")
    # END SOLUTION


# %%
with needs("noisy_line", "mse", "fit_model", "plot_fit"):
    _, (line_ax,) = panels(1, width=6)
    line_ax.set_title("100 samples and the fitted line", loc="left")
    plot_fit(line_ax, x_line, y_line, lambda x: np.polyval([w_line, b_line], x))

# %% [markdown]
# The line runs through the middle of the cloud, with points on both sides of it all the way along.
# That is what a good fit looks like: what is left over has no pattern.
#
# ## 5. A new model for the price of a new loss
#
# Now let $y$ be a yes or a no, written 1 or 0. Did a seed sprout, given how warm the soil was?
# **Logistic regression** turns the line's *score* $z = w\,x + b$ into a probability of yes:
#
# $$p = \frac{1}{1 + e^{-z}}$$
#
# Here $e \approx 2.718$. In NumPy, $e^a$ is `np.exp(a)`, and the *natural logarithm* $\ln a$, which
# undoes it, is `np.log(a)`. A large score gives a $p$ near 1, and a very negative one a $p$ near 0.
#
# Each sample is charged for how surprising its actual answer was: $-\ln p$ if it was a yes, and
# $-\ln(1 - p)$ if it was a no. Being sure and right costs almost nothing, while being sure and
# wrong costs a lot. The mean of the charges is the **log loss**.
#
# **Predict.** What will you have to change in `fit_model` for this model?
#
# <details><summary>Nothing.</summary>
#
# > **Right.** It takes the loss as an argument, and autograd finds the slopes of whichever loss it
# > is given.
# </details>
# <details><summary>The formula for the slopes.</summary>
#
# > **Not so.** In lab 2 you would have had to. But `fit_model` holds no such formula: it asks
# > autograd.
# </details>
# <details><summary>The prediction, to make it a probability.</summary>
#
# > **Not so.** `fit_model` never makes a prediction. The model lives inside the loss.
# </details>
#
# ### Exercise: `log_loss` (2 points)
#
# The arguments are as for `mse`, but `y` holds the integers 0 and 1. Return the log loss as one
# number, not rounded, in a way that autograd can differentiate along `w` and `b`. Scores stay
# between $-10$ and 10 here, so you need not guard against overflow.
#
# *Example.* For `x = [0, 2]`, `y = [1, 0]`, $w = 1$ and $b = 0$, the probabilities are 0.5 and
# 0.881. The charges are $-\ln 0.5 = 0.693$ and $-\ln 0.119 = 2.127$, and their mean is 1.410.


# %% exercise="log_loss" points=2
def log_loss(x, y, w, b):
    """The mean surprise of the logistic model (w, b) at the answers y."""
    # BEGIN SOLUTION
    z = w * x + b
    p = 1 / (1 + np.exp(-z))
    return -np.mean(y * np.log(p) + (1 - y) * np.log(1 - p))
    # END SOLUTION


# %% [markdown]
# Again we draw 100 samples with a known truth. The answer is yes when $2x + 1$, plus noise, is
# above zero. Noise from `rng.logistic` makes the chance of that exactly the $p$ above. To draw the
# curve we can use your loss: a single yes is charged $-\ln p$, so $p$ is $e^{-\text{charge}}$.

# %%
with needs("noisy_line", "fit_model", "plot_fit", "log_loss"):
    garden = np.random.default_rng(1)
    warmth, true_score = map(np.array, noisy_line(garden, 100, 2, 1, 0))
    sprouted = (true_score + garden.logistic(size=100) > 0).astype(int)
    w_seed, b_seed = fit_model(on_arrays(log_loss), warmth, sprouted, 1.0, 200)
    print("your fit, w and b:", np.round([w_seed, b_seed], 2))

    @np.vectorize  # Lets a function of one number take an array too.
    def chance_of_yes(x):
        return np.exp(-log_loss(np.array([x]), np.array([1]), w_seed, b_seed))

    _, (seed_ax,) = panels(1, width=6)
    seed_ax.set_title("100 seeds and the fitted probability of sprouting", loc="left")
    plot_fit(seed_ax, warmth, sprouted, chance_of_yes)

# %% [markdown]
# Without a change, the same `fit_model` and `plot_fit` served a different model. The curve climbs
# from no to yes across the region where both answers occur. Expect a rougher estimate of the 2 and
# the 1 than before, because a yes or no tells you less than a measured number does.
#
# ## 6. Teach autograd a new operation
#
# A model that chooses among many answers, such as the next word of a sentence, needs the
# **log-sum-exp** of its scores $x_0, x_1, \dots$:
#
# $$L = \ln\big(e^{x_0} + e^{x_1} + \dots\big)$$
#
# **Predict.** For the scores (1000, 1000), $L$ is $\ln(2\,e^{1000}) = 1000.693$. What will NumPy
# give if we type the formula as it stands?
#
# <details><summary>1000.693, since the log undoes the exp</summary>
#
# > **Not so.** On paper it does. But NumPy works from the inside out, and must first store
# > $e^{1000}$, which has 435 digits.
# </details>
# <details><summary>Infinity</summary>
#
# > **Right.** No float is above about $e^{709}$. So $e^{1000}$ becomes `inf`, and so does its
# > logarithm.
# </details>
# <details><summary>An error that stops the program</summary>
#
# > **Not so.** `math.exp` would raise one. NumPy at most warns, and carries on with a useless
# > value.
# </details>

# %%
with np.errstate(all="ignore"):  # Silences NumPy's warnings about what happens next.
    print("e to the  1000:", np.exp(1000.0), "  and its log:", np.log(np.exp(1000.0)))
    print("e to the -1000:", np.exp(-1000.0), "  and its log:", np.log(np.exp(-1000.0)))

# %% [markdown]
# The answer is a modest number, but on the way $e^{1000}$ *overflows*: it is too large for a float,
# and becomes `inf`, infinity. Very negative scores fail too, because their exponentials become 0.
# The cure is to take a common factor $e^c$ out of the sum. For any number $c$,
#
# $$L = c + \ln\big(e^{x_0 - c} + e^{x_1 - c} + \dots\big)$$
#
# and a good choice of $c$ makes the largest term exactly 1. Whatever $c$ is, the slopes are simple:
#
# $$\frac{\partial L}{\partial x_i} = \frac{e^{x_i}}{e^{x_0} + e^{x_1} + \dots} = e^{x_i - L}$$
#
# When you know a slope, you can tell autograd. The line `@primitive` above a function says "do not
# record inside this; treat it as one operation". That saves time and memory, and lets you use code
# that autograd cannot follow. In return you owe it a rule, which you register with `defvjp`:


# %%
@primitive
def cube(x):
    return x**3


def cube_vjp(ans, x):
    def backward(g):
        return g * 3 * x**2

    return backward


defvjp(cube, cube_vjp)
print("slope of 10 * cube(x) at 2:", grad(lambda x: 10 * cube(x))(2.0))

# %% [markdown]
# Autograd works backwards from the final result. It calls `cube_vjp` with the operation's output
# `ans` (here 8) and its input `x` (2), and gets a function back. Later it calls that function with
# `g`, the slope of the final result along this operation's output (10). The function returns `g`
# times the operation's own slope (12). That is one link of the chain rule, and its formal name is a
# *vector-Jacobian product*, or VJP.
#
# ### Exercise: `logsumexp` (3 points)
#
# Fill in both functions, and keep the `@primitive` and `defvjp` lines. `x` is a 1-D array of one or
# more floats, which may be as large as $\pm 2000$ and far apart.
#
# - `logsumexp(x)` returns $L$, as one number.
# - `logsumexp_vjp(ans, x)` returns a function of the number `g`. That function returns an array
#   (not a list) shaped like `x`: `g` times the slope along each entry. It must not overflow either.
#
# *Example.* For `x = [1000.0, 1000.0]`, $L$ is 1000.693 and both slopes are 0.5. So with `g = 3`,
# your inner function returns the array `[1.5, 1.5]`.


# %% exercise="logsumexp" points=3
@primitive
def logsumexp(x):
    """The log of the sum of the exponentials of x, without overflow."""
    # BEGIN SOLUTION
    c = np.max(x)
    return c + np.log(np.sum(np.exp(x - c)))
    # END SOLUTION


def logsumexp_vjp(ans, x):
    """A function that turns g into g times the slopes of logsumexp at x."""
    # BEGIN SOLUTION
    return lambda g: g * np.exp(x - ans)
    # END SOLUTION


defvjp(logsumexp, logsumexp_vjp)

# %% [markdown]
# Autograd believes whatever rule you give it, so test every one. `check_grads` compares the rule
# with what happens when the input is nudged in a random direction, and raises an error if they
# disagree. We ask it about first derivatives (`order=1`) in the backward, or reverse, mode.

# %%
from autograd.test_util import check_grads

with needs("logsumexp"):
    saved = np.random.get_state()  # check_grads draws on NumPy's shared generator.
    check_grads(logsumexp, modes=["rev"], order=1)(np.array([0.5, -1.0, 2.0]))
    np.random.set_state(saved)
    print("check_grads found no fault.")

    moving = np.linspace(-3, 5, 81)
    results = [value_and_grad(logsumexp)(np.array([score, 1.0])) for score in moving]
    soft = {
        "log-sum-exp": [value for value, _ in results],
        "the larger score": np.maximum(moving, 1.0),
        "slope along s": [slopes[0] for _, slopes in results],
    }
    plt_curves(moving, soft, "s", "value", "Two scores, s and 1")

# %% [markdown]
# Log-sum-exp is a maximum with its corner rounded off. While $s$ is far behind the other score it
# hardly matters, and its slope is near 0. Once it is well ahead, its slope is near 1. The slopes
# are positive and add up to 1, so they can serve as probabilities; under the name *softmax*, they
# do.
#
# ## 7. Nudge and measure: numdifftools
#
# Both methods so far need to see inside the function. What if it is somebody else's compiled
# simulator? Then you can still nudge the input and see how far the output moves. That is
# **numerical differentiation**, the finite differences of lab 5. Too large a nudge is inaccurate,
# and too small a one drowns in rounding, so the library numdifftools tries several sizes and
# combines the results.
#
# **Predict.** Every derivative of $e^x$ at 0 is exactly 1. How well will the fourth be measured,
# compared with the first?
#
# <details><summary>Just as well: it is the same function.</summary>
#
# > **Not so.** The library does not know that. It has only rounded values of $e^x$, and must
# > subtract them again and again.
# </details>
# <details><summary>Better: it uses more values.</summary>
#
# > **Not so.** It does use more, but they nearly cancel, and their rounding errors do not.
# </details>
# <details><summary>Less well.</summary>
#
# > **Right.** It is a difference of differences, four deep, and each level magnifies the rounding
# > of the one before.
# </details>

# %%
import math

import numdifftools as nd

for order in (1, 2, 4, 8):
    estimate = nd.Derivative(np.exp, n=order)(0.0)
    print(f"derivative number {order}: {estimate:.14f}")
print("Jacobian for a 3 by 5 rectangle:")
print(nd.Jacobian(area_and_perimeter)([3.0, 5.0]).round(6))
print("Hessian of Rosenbrock's function, with factor 105, at the bottom:")
print(nd.Hessian(rosenbrock)([1.0, 1.0], factor=105).round(6))
print(f"math.erf, which autograd cannot follow, at 0: {nd.Derivative(math.erf)(0.0):.6f}")

# %% [markdown]
# The first derivative is right to about 14 digits, and the higher ones lose more and more, because
# they are differences of differences. The two tables match autograd's. When two methods with
# nothing in common agree, you can believe them.
#
# ## 8. Three ways, side by side
#
# Time for a race. The function below ripples in every direction, and takes any number of inputs.
# Each method finds its gradient at the same point, with your `symbolic_gradient` running for SymPy.
# The errors are measured against SymPy's exact result.
#
# **Predict.** Going from 2 inputs to 32, whose time will grow the least?
#
# <details><summary>SymPy's</summary>
#
# > **Not so.** It has to work out a formula for each input, and the formula that it starts from
# > gets longer too.
# </details>
# <details><summary>Autograd's</summary>
#
# > **Right.** One run forwards and one backwards give all the slopes, however many inputs there
# > are.
# </details>
# <details><summary>That of numdifftools</summary>
#
# > **Not so.** One nudge is cheap, but each input needs nudges of its own, and of several sizes.
# </details>

# %%
from time import perf_counter


def ripples(p):
    return anp.sum(anp.sin(p[:-1] * p[1:]))


def timed(function, *arguments, runs=1):
    """The result, and the time of the quickest run, which is the least disturbed."""
    times = []
    for _ in range(runs):
        began = perf_counter()
        result = function(*arguments)
        times.append(perf_counter() - began)
    return np.array(result, dtype=float), min(times)


with needs("symbolic_gradient"):
    sizes = [2, 8, 32]
    seconds = {"SymPy": [], "autograd": [], "numdifftools": []}
    misses = {"autograd": [], "numdifftools": []}
    for size in sizes:
        letters = list(sp.symbols(f"p:{size}"))
        on_paper = sum(sp.sin(letters[i] * letters[i + 1]) for i in range(size - 1))
        spot = [i % 3 + 1 for i in range(size)]
        sp.core.cache.clear_cache()  # SymPy remembers earlier results, which would be cheating.
        exact, taken = timed(symbolic_gradient, on_paper, letters, spot)
        seconds["SymPy"].append(taken)
        for method, differentiate in (("autograd", grad), ("numdifftools", nd.Gradient)):
            found, taken = timed(differentiate(ripples), np.array(spot, dtype=float), runs=3)
            seconds[method].append(taken)
            misses[method].append(np.max(np.abs(found - exact)))
    for method in seconds:
        miss = f"largest error {misses[method][-1]:.0e}" if method in misses else "exact"
        print(f"32 inputs, {method:12}: {1000 * seconds[method][-1]:6.1f} ms, {miss}")
    plt_comparison(sizes, seconds, misses)

# %% [markdown]
# The scales are logarithmic, and your times will differ a little on every run. Autograd's hardly
# grows, because one run forwards and one backwards give **all** the slopes: a gradient costs a few
# times as much as the function itself, however many inputs there are. The other two deal with one
# input at a time. (To be fair to SymPy, it need find its formulas only once, and `lambdify` can
# then reuse them at other points.) Autograd's error is only the rounding of floats; where it is
# exactly 0, the picture shows it at `1e-17`.
#
# | | SymPy | autograd | numdifftools |
# |---|---|---|---|
# | Needs | a formula | code that it can follow | any smooth function that it can call |
# | Gives | an exact formula | numbers, exact but for rounding | a good estimate |
# | Work for $n$ inputs | $n$ formulas, which can swell | two passes | many calls for each input |
#
# ### Written question (3 points)
#
# Choose a method for each job, and give the reason in a sentence.
#
# 1. Training a model with a million parameters, written in NumPy with loops and `if`.
# 2. Finding how a compiled weather simulator, whose code is secret, responds to three settings.
# 3. Showing in a report that a certain slope is positive for *every* value of a parameter.

# %% [markdown] question="which_method" points=3
# 1. Automatic differentiation: it follows loops and branches, and one backward pass gives all the
#    million slopes, where nudging would need at least a million runs for each step.
# 2. Numerical differentiation: it only has to call the simulator, and with three settings the
#    number of calls is small.
# 3. Symbolic differentiation: only a formula says something about every value. The other two give
#    the slope at one point at a time.
#
# **Marking guide.** A method with no reason earns nothing.
#
# - (1) For the large model you choose automatic differentiation, because one backward pass gives
#   every slope, or because it follows loops and branches.
# - (1) For the simulator you choose numerical differentiation, because it needs no access to the
#   code inside.
# - (1) For the report you choose symbolic differentiation, because only a formula holds for every
#   value.

# %% [markdown]
# ## 9. The same idea in JAX (not graded)
#
# JAX grew out of autograd, and can also compile a function and run it on a graphics card. You
# already know how to use it.

# %%
saved = np.random.get_state()  # Loading JAX draws on NumPy's shared generator.
try:
    import jax
except ImportError:
    print("JAX is not installed. To try it, run `%pip install jax` in a new cell.")
else:
    jax.config.update("jax_platforms", "cpu")  # Spares a search for a graphics card.
    compiled = jax.jit(jax.value_and_grad(rosenbrock))
    print("value and gradient at (0, 0):", *compiled(np.array([0.0, 0.0])))
np.random.set_state(saved)

# %% [markdown]
# With JAX installed you get the value 1 and the gradient $(-2, 0)$, as in section 2. Write
# `jax.numpy` where you wrote `autograd.numpy`, and be aware that JAX keeps only about 7 digits
# unless you ask for more.
#
# ## Recap
#
# - **Symbolic** differentiation turns a formula into a formula. It is exact, and it can swell.
# - **Automatic** differentiation applies the chain rule to the code that ran. All the slopes
#   together cost a few runs of the function, which is why it trains neural networks.
# - **Numerical** differentiation only calls the function. It is slow for many inputs, and it makes
#   a good independent check.
# - Give autograd floats, use its NumPy, and say with `argnum` which slopes you want.
# - A new model needs only a new loss, and a new operation only its own link of the chain rule. In
#   lab 8 you build an autograd yourself.
#
# **Further reading**
#
# - Baydin, Pearlmutter, Radul and Siskind, *Automatic Differentiation in Machine Learning: a
#   Survey* (2018): the three methods compared, with their history.
# - The tutorial in autograd's repository, `docs/tutorial.md`: what it can follow, and more on
#   primitives.
# - *The Autodiff Cookbook*, in the JAX documentation: Jacobians, Hessians and VJPs in depth.

# %% [markdown]
# ## Before you hand in
#
# Choose *Kernel > Restart Kernel and Run All Cells*, and save the notebook. The next cell counts
# your points so far, and says what is left to do. Hand in the `.ipynb` file itself, not a PDF.

# %%
from gdutils import progress

progress()
