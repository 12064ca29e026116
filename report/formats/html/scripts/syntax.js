/* Colours for comments, strings, numbers and keywords in Python, C and the languages like C. */
/* exported highlightLines */

/**
 * @typedef {object} Syntax
 * @property {RegExp} files
 * @property {RegExp} token Its groups are a comment, a string, a number, a directive and a word.
 * @property {Set<string>} keywords
 */

/** @type {Syntax} */
const C_SYNTAX = {
  files: /\.(c|h|cc|hh|[ch]pp|[ch]xx|tcc|inl|rs|go|d|zig|java|[cm]?js)$|\/c\+\+\//i,
  token:
    /(\/\/.*|\/\*[^]*?(?:\*\/|(?![^])))|("(?:\\.|[^"\\\n])*"|'(?:\\.[^'\n]{0,8}|[^'\\\n])')|(\d[\w.]*)|(^[ \t]*#[ \t]*\w+)|(\w+)/gm,
  keywords: new Set(
    `as auto bool boolean break case catch char class const constexpr continue default defer delete
    do double else enum extends extern false final float fn for func function goto if impl import in
    inline int let long loop match mut namespace new null nullptr operator private pub public range
    return short signed sizeof static struct switch template this throw trait true try typedef
    typename union unsafe unsigned use using var virtual void volatile while`.split(/\s+/),
  ),
};

/** @type {Syntax} */
const PYTHON_SYNTAX = {
  files: /\.py$/i,
  token: /(#.*)|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|(\d[\w.]*)|(^[ \t]*@[\w.]+)|(\w+)/gm,
  keywords: new Set(
    `False None True and as assert async await break class continue def del elif else except finally
    for from global if import in is lambda nonlocal not or pass raise return try while with
    yield`.split(/\s+/),
  ),
};

/**
 * @param {RegExpMatchArray} match
 * @param {Syntax} syntax
 */
function tokenKind([, comment, string, number, directive, word], { keywords }) {
  if (comment) return "comment";
  if (string) return "string";
  if (number) return "literal";
  return directive || keywords.has(word) ? "keyword" : "";
}

/**
 * @param {string} path
 * @param {string[]} lines Consecutive ones.
 * @returns {Child[][]} The pieces of each line.
 */
function highlightLines(path, lines) {
  const syntax = [C_SYNTAX, PYTHON_SYNTAX].find(({ files }) => files.test(path));
  if (!syntax) return lines.map((line) => [line]);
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
  const closing = syntax === C_SYNTAX ? text.indexOf("*/") : -1;
  if (closing >= 0 && !/\/\*|"/.test(text.slice(0, closing + 1))) emit(closing + 2, "comment");
  for (const match of text.matchAll(syntax.token)) {
    const kind = tokenKind(match, syntax);
    if (!kind || match.index < done) continue;
    emit(match.index, "");
    emit(match.index + match[0].length, kind);
  }
  emit(text.length, "");
  return result;
}
