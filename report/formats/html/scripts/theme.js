/* Light or dark: as the system is set, until the reader chooses. */
/* exported followTheme */

/**
 * The theme that the reader chose, if the browser lets a file remember anything.
 * @param {string} [chosen] A new choice.
 */
function storedTheme(chosen) {
  try {
    if (chosen) localStorage.setItem("pcprof-theme", chosen);
    return localStorage.getItem("pcprof-theme");
  } catch {
    return chosen;
  }
}

/** @param {() => void} redraw */
function followTheme(redraw) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const { dataset } = document.documentElement;
  /** @param {string} [chosen] */
  const apply = (chosen) => {
    dataset.theme = storedTheme(chosen) ?? (system.matches ? "dark" : "light");
    redraw();
  };
  system.addEventListener("change", () => apply());
  document
    .getElementById("theme")
    ?.addEventListener("click", () => apply(dataset.theme === "dark" ? "light" : "dark"));
  apply();
}
