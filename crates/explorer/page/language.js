// The reader's language, and the page's words in it.

import { h } from "./dom.js";
import { TEXT } from "./text.js";

/** @import { Child, Language, Translations } from "./types.js" */
/** @typedef {keyof typeof TEXT} Key */

/**
 * In the order of the columns of `TEXT`, each with its own name.
 * @type {[Language, string][]}
 */
export const LANGUAGES = [
  ["en", "English"],
  ["zh-Hans", "简体中文"],
  ["zh-Hant", "繁體中文"],
];

/** The first of the browser's languages that the page has. */
function preferred() {
  for (const tag of navigator.languages) {
    const { language, script } = new Intl.Locale(tag).maximize();
    const found = LANGUAGES.find(([name]) => name === language || name === `${language}-${script}`);
    if (found) return found[0];
  }
  return "en";
}

/** @returns {Language} */
export function language() {
  return /** @type {Language} */ (document.documentElement.lang);
}

/** @param {string | null} choice null follows the browser */
export function setLanguage(choice) {
  document.documentElement.lang = LANGUAGES.find(([name]) => name === choice)?.[0] ?? preferred();
}

/**
 * A text without parameters.
 * @param {Key} key
 */
export function t(key) {
  return TEXT[key][LANGUAGES.findIndex(([name]) => name === language())] ?? key;
}

/**
 * A text in which each `{name}` stands for a parameter.
 * @param {Key} key
 * @param {Record<string, Child>} [parameters]
 */
export function phrase(key, parameters = {}) {
  return withCode(t(key), (words) =>
    words.split(/\{(\w+)\}/).map((piece, index) => (index % 2 ? parameters[piece] : piece)),
  );
}

/**
 * A text of a lesson.
 * @param {Translations} translations
 */
export function prose(translations) {
  return withCode(translations[language()] ?? translations.en, (words) => words);
}

/**
 * What stands between backticks is code.
 * @param {string} text
 * @param {(words: string) => Child} plain
 * @returns {Child}
 */
function withCode(text, plain) {
  return text.split("`").map((piece, index) => (index % 2 ? h("code", piece) : plain(piece)));
}

/**
 * The translation of a name that the VM gives in English, or else that name.
 * @param {string} prefix
 * @param {string} name
 */
export function named(prefix, name) {
  const key = `${prefix}.${name}`;
  return key in TEXT ? t(/** @type {Key} */ (key)) : name;
}
