import { signal } from "@preact/signals";

const KEY = "factloom.token";

/** Whether the server has refused a request for want of the right token. */
export const locked = signal(false);

export const token = () => sessionStorage.getItem(KEY);

/** A header can hold nothing else, and the server takes nothing else. */
export const TOKEN_PATTERN = "[!-~]+";

export function keepToken(given: string) {
  if (new RegExp(`^${TOKEN_PATTERN}$`).test(given)) sessionStorage.setItem(KEY, given);
  locked.value = false;
}

/** Moves a token out of the address, so that it is not bookmarked or shared. */
export function takeTokenFromAddress() {
  const given = /^#token=(.*)$/.exec(location.hash)?.[1];
  if (given === undefined) return;
  keepToken(decoded(given));
  history.replaceState(null, "", location.pathname);
}

export function decoded(text: string) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
