// Asking the VM, and keeping track of what that costs it.

/** @import { Questions } from "./types.js" */

/** What a question named has been collected or unloaded, or has ended. */
export class Gone extends Error {}
/** The process does not answer. */
export class Unreachable extends Error {}

/** The VM's time, in milliseconds, for the questions that are asked again and again. */
let cost = 0;
/** @type {Map<string, Promise<unknown>>} */
const kept = new Map();

/**
 * @template {keyof Questions} Name
 * @param {Name} name
 * @param {Questions[Name][0]} parameters
 * @param {boolean} recurs
 * @returns {Promise<Questions[Name][1]>}
 */
async function send(name, parameters, recurs) {
  const request = { method: "POST", body: JSON.stringify({ ask: name, ...parameters }) };
  const response = await fetch("ask", request).catch(() => Promise.reject(new Unreachable()));
  // The explorer has been stopped.
  if (response.status === 403) throw new Unreachable();
  if (recurs) cost += Number(response.headers.get("Server-Timing")?.split("=")[1] ?? 0);
  if (response.ok) return response.json();
  throw new (response.status === 410 ? Gone : Error)(await response.text());
}

/**
 * Asks a question that the next drawing will ask again.
 * @template {keyof Questions} Name
 * @param {Name} name
 * @param {Questions[Name][0]} parameters
 */
export function ask(name, parameters) {
  return send(name, parameters, name !== "step");
}

/**
 * Asks a question whose answer is kept until `forget`.
 * @template {keyof Questions} Name
 * @param {Name} name
 * @param {Questions[Name][0]} parameters
 */
export function askOnce(name, parameters) {
  const key = JSON.stringify([name, parameters]);
  if (!kept.has(key)) kept.set(key, send(name, parameters, false));
  return /** @type {Promise<Questions[Name][1]>} */ (kept.get(key));
}

export function forget() {
  kept.clear();
}

/** The VM's milliseconds since the last call. */
export function takeCost() {
  const spent = cost;
  cost = 0;
  return spent;
}
