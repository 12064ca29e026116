/* Colours for comments, strings, numbers and keywords in C and the languages that look like it. */
/* exported highlightLines */

const C_LIKE_FILE = /\.(c|h|cc|hh|[ch]pp|[ch]xx|tcc|inl|rs|go|d|zig|java)$|\/c\+\+\//i;

const KEYWORDS = new Set(
  `as auto bool break case catch char class const constexpr continue default defer delete do double
  else enum extern false float fn for func goto if impl in inline int let long loop match mut
  namespace new nullptr operator private pub public range return short signed sizeof static struct
  switch template this throw trait true try typedef typename union unsafe unsigned use using var
  virtual void volatile while`.split(/\s+/),
);

/** Its groups are: a comment, a string or character, a number, a directive, a word. */
const TOKEN =
  /(\/\/.*|\/\*[^]*?(?:\*\/|(?![^])))|("(?:\\.|[^"\\\n])*"|'(?:\\.[^'\n]{0,8}|[^'\\\n])')|(\d[\w.]*)|(^[ \t]*#[ \t]*\w+)|(\w+)/gm;

/** @param {RegExpMatchArray} match */
function tokenKind([, comment, string, number, directive, word]) {
  if (comment) return "comment";
  if (string) return "string";
  if (number) return "literal";
  return directive || KEYWORDS.has(word) ? "keyword" : "";
}

/**
 * @param {string} path
 * @param {string[]} lines Consecutive ones.
 * @returns {Child[][]} The pieces of each line.
 */
function highlightLines(path, lines) {
  if (!C_LIKE_FILE.test(path)) return lines.map((line) => [line]);
  const text = lines.join("\n");
  /** @type {Child[][]} */
  const result = [[]];
  let done = 0;
  /**
   * @param {number} end
   * @param {string} kind
   */
  const emit = (end, kind) => {
    text
      .slice(done, end)
      .split("\n")
      .forEach((piece, index) => {
        if (index) result.push([]);
        result[result.length - 1].push(kind ? el("span", { class: kind }, piece) : piece);
      });
    done = end;
  };
  // An excerpt may begin inside a comment.
  const closing = text.indexOf("*/");
  if (closing >= 0 && !/\/\*|"/.test(text.slice(0, closing + 1))) emit(closing + 2, "comment");
  for (const match of text.matchAll(TOKEN)) {
    const kind = tokenKind(match);
    if (!kind || match.index < done) continue;
    emit(match.index, "");
    emit(match.index + match[0].length, kind);
  }
  emit(text.length, "");
  return result;
}
