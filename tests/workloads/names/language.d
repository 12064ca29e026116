// Spends its time in one D function.
module language;

import core.volatile;

pragma(inline, false) ulong hot(ulong rounds)
{
    ulong sum;
    foreach (i; 0 .. rounds)
        volatileStore(&sum, volatileLoad(&sum) + i);
    return sum;
}

int main(string[] args)
{
    return hot(300_000_000 * args.length) == 0;
}
