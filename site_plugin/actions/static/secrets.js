// Finds a secret in a form's text, with the patterns that the build exports. `memlint inbox apply` checks again.
const compilePattern = ([source, flags], extraFlags = "") => new RegExp(source, flags + extraFlags);
const findMatches = (text, pattern) => [...text.matchAll(compilePattern(pattern, "g"))];
const countTransitions = (value) => value.match(/[a-z](?=[A-Z])|[a-zA-Z](?=\d)|\d(?=[a-zA-Z])/g)?.length ?? 0;
const getEnd = (match) => match.index + match[0].length;

function decodeBase64(text) {
  try {
    const bytes = Uint8Array.from(atob(text.replace(/=+$/, "")), (character) => character.charCodeAt(0));
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return "";
  }
}

// Judges one line, as memlint/parsing/secrets.py does. tests/site/test_secret_patterns.py compares the two.
class SecretFinder {
  constructor(exported, line) {
    Object.assign(this, exported, { line, foldedLine: line.replaceAll("İ", "i").toLowerCase() });
  }

  containsMatch = (name, text) => compilePattern(this.patterns[name]).test(text);
  startsWith = (name, text) => compilePattern(this.patterns[name], "y").test(text);
  isPlaceholder = (value) => this.containsMatch("placeholder", value.toLowerCase()) || new Set(value).size < 5;

  isLiteral(value) {
    if (this.isPlaceholder(value) || this.startsWith("code", value) || this.containsMatch("technicalTerm", value)) return false;
    return !this.startsWith("reference", value) || this.startsWith("sigilPassword", value);
  }

  isPassword(value, minimumLength = 8) {
    if (value.length < minimumLength || value.includes(" ") || !this.isLiteral(value)) return false;
    if (value.replace(/[ -~]/g, "").length * 2 > value.length) return false;
    return /^\d{8,}$/.test(value) || (/\p{L}/u.test(value) && /\d|[!@#$%^&*+]./.test(value));
  }

  isPasswordArgument(value) {
    if (this.isPassword(value, 6)) return true;
    const isUpperCase = value === value.toUpperCase() && value !== value.toLowerCase();
    return value.length >= 8 && this.isLiteral(value) && !isUpperCase && !this.containsMatch("defaultPassword", value);
  }

  isComplexPassword(value) {
    const hasBothCases = value !== value.toLowerCase() && value !== value.toUpperCase();
    const isIrregular = countTransitions(value) >= 3 || /\P{L}$/u.test(value);
    return this.isPassword(value) && !/[/=_.:]/.test(value) && hasBothCases && isIrregular;
  }

  readValueAfter = (match) => this.readValue(this.line.slice(getEnd(match)));

  readValue(remainder) {
    const { quoted, curly, bare = "" } = remainder.match(compilePattern(this.patterns.value, "y"))?.groups ?? {};
    const [value] = bare.split(compilePattern(this.patterns.valueEnd));
    const closingBrackets = ["()", "[]", "{}"].flatMap(([opening, closing]) => (value.includes(opening) ? [] : `\\${closing}`));
    const trailingPunctuation = new RegExp(`[*_.,;:?\\\\${closingBrackets.join("")}]+$`);
    return quoted ?? curly ?? (value.endsWith("...") ? "" : value.replace(trailingPunctuation, ""));
  }

  findToken() {
    const isReal = (value) => !this.containsMatch("placeholderToken", value) && new Set(value.slice(-16)).size >= 4;
    const hasToken = ([name, pattern]) =>
      findMatches(this.line, pattern).some(
        ([whole, value = whole]) => isReal(value) && !(name.includes("bearer") && this.startsWith("reference", value)),
      );
    return this.tokens.find(hasToken)?.[0];
  }

  isLabelledKey(match) {
    const end = getEnd(match);
    const value = this.line.slice(end - match.groups.value.length, end).replace(/[*.\\]+$/, "");
    const prefix = this.foldedLine.slice(0, match.index);
    const isTruncated = value.length < 32 && match.groups.value.endsWith("...");
    if (isTruncated || this.isPlaceholder(value) || this.startsWith("reference", value)) return false;
    if (this.containsMatch("resourceNamePrefix", prefix.slice(-80))) return false;
    if (this.containsMatch("nonSecretPrefix", prefix.slice(-16)) || this.containsMatch("camelCase", value)) return false;
    const transitionCount = countTransitions(value);
    if (match.groups.label === "key" && !match.groups.issued && !this.containsMatch("credentialPrefix", prefix)) {
      return value.length >= 24 && transitionCount * 4 >= value.length && !/^[\da-f-]+$/.test(value);
    }
    const wordLength = value.match(/[A-Z]?[a-z]{4,}/g)?.join("").length ?? 0;
    return value.length >= 16 && transitionCount >= (wordLength < 0.7 * value.length ? 4 : 8);
  }

  isPasswordLabel(match) {
    const context = this.foldedLine.slice(Math.max(match.index - 60, 0), match.index);
    return !match.groups?.ambiguous || this.containsMatch("identifierPrefix", context) || this.containsMatch("accountWord", context);
  }

  isLabelledPassword(match) {
    const value = this.readValueAfter(match);
    if (!this.isPasswordLabel(match)) return this.isComplexPassword(value) && countTransitions(value) >= 4;
    const isVariable = this.startsWith("environmentLabel", this.line.slice(match.index, getEnd(match)));
    if (isVariable && this.line.indexOf(value, getEnd(match)) - getEnd(match) <= 1) return this.isPasswordArgument(value);
    if (!match[0].startsWith("passphrase") || !this.containsMatch("passphrase", value)) return this.isPassword(value);
    return this.isLiteral(value) && !this.containsMatch("proseWord", value);
  }

  isCommandPassword(match) {
    const value = this.readValueAfter(match);
    const start = this.line.indexOf(value, getEnd(match));
    const isWord = /^\p{L}+$/u.test(value);
    const isProse = isWord && this.line[start - 1] === " " && !/[@/-]/.test(this.line.slice(start + value.length));
    const isLocalDefault = isWord && /\/\/(?:localhost|127\.0\.0\.1)/.test(this.line);
    return !value.startsWith("-") && !isProse && !isLocalDefault && this.isPasswordArgument(value);
  }

  isUrlPassword(match) {
    const [, value] = match;
    const isContainer = this.startsWith("hostWithoutDomain", this.line.slice(getEnd(match)));
    if (isContainer && !this.isComplexPassword(value)) return false;
    return !this.isPlaceholder(value) && !this.startsWith("urlPlaceholder", value);
  }

  isBasicCredential([, encoded]) {
    const [, user, password] = decodeBase64(encoded).match(/^([^:\p{C}]*):(\P{C}*)$/u) ?? [];
    return user !== undefined && user !== "Aladdin" && this.isPasswordArgument(password || user);
  }

  hasPassword() {
    const { line, foldedLine, patterns } = this;
    const nearbyLabels = ["adjacent", "labelAfterValue", "credentialPair"].flatMap((name) =>
      findMatches(foldedLine, patterns[name]),
    );
    return (
      findMatches(foldedLine, patterns.labelledPassword).some((match) => this.isLabelledPassword(match)) ||
      nearbyLabels.some((match) => this.isPasswordLabel(match) && this.isComplexPassword(this.readValueAfter(match))) ||
      this.commands.flatMap((pattern) => findMatches(line, pattern)).some((match) => this.isCommandPassword(match)) ||
      findMatches(line, patterns.inUrl).some((match) => this.isUrlPassword(match)) ||
      findMatches(line, patterns.basicHeader).some((match) => this.isBasicCredential(match))
    );
  }

  hasColumnPassword(lines) {
    const rows = lines.map((line) => line.split(/[|;,\t]/).map((cell) => cell.trim()));
    const columns = new Set();
    for (const cells of rows.filter((row) => row.length > 1)) {
      if ([...columns].some((column) => this.isPassword(this.readValue(cells[column] ?? "")))) return true;
      for (const [column, cell] of cells.entries()) {
        const header = cell.toLowerCase().match(compilePattern(this.patterns.columnHeader));
        if (header && (!header.groups.ambiguous || this.containsMatch("accountWord", this.foldedLine))) columns.add(column);
      }
    }
    return false;
  }

  hasNextLinePassword(lines) {
    const textLines = lines.filter((line) => line.trim() && !line.trimStart().startsWith("```"));
    const isLabel = (line = "") => this.containsMatch("trailingLabel", line.slice(-100).toLowerCase());
    return textLines.some(
      (line, index) => isLabel(textLines[index - 1]) && !/\s/.test(line.trim()) && this.isComplexPassword(this.readValue(line)),
    );
  }

  findSecret() {
    const tokenName = this.findToken();
    if (tokenName) return tokenName;
    if (this.containsMatch("privateKey", this.line) && /[A-Za-z\d+/=]{40}/.test(this.line)) return "a private key";
    if (findMatches(this.foldedLine, this.patterns.labelledKey).some((match) => this.isLabelledKey(match))) {
      return "a labelled key or token";
    }
    return this.hasPassword() ? "a password" : undefined;
  }
}

// Returns the kind of a secret in `text`, or undefined.
export function findSecret(text, exported) {
  const lines = text.split(/\r\n?|\n/);
  // A capture's lines are joined when it is applied, and those of a journal entry are not.
  const joined = new SecretFinder(exported, text.replace(/\s+/g, " "));
  for (const finder of [joined, ...lines.map((line) => new SecretFinder(exported, line))]) {
    const name = finder.findSecret();
    if (name) return name;
  }
  return joined.hasColumnPassword(lines) || joined.hasNextLinePassword(lines) ? "a password" : undefined;
}
