/** Runs the real binary on a knowledge base of its own, and Chromium against it. */

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { type Browser, type BrowserContextOptions, chromium, type Locator } from "playwright-core";

const WEB = join(import.meta.dirname, "..");
const FILES: Record<string, string> = {
  "/": "index.html",
  "/app.js": "app.js",
  "/app.css": "app.css",
};

function binary() {
  assert.ok(process.env.FACTLOOM, "set FACTLOOM to the path of the factloom binary");
  return process.env.FACTLOOM;
}

export function launch() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const places = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    folders.map((folder) => join(folder, name)),
  );
  const executablePath = process.env.CHROMIUM ?? places.find(existsSync);
  assert.ok(executablePath, "install Chromium, or set CHROMIUM to its path");
  return chromium.launch({ executablePath });
}

/** The sample and these documents. */
export function build(documents: object[]) {
  const folder = mkdtempSync(join(tmpdir(), "factloom-web-"));
  const [own, kb] = [join(folder, "own.jsonl"), join(folder, "kb")];
  writeFileSync(own, documents.map((one) => JSON.stringify(one)).join("\n"));
  execFileSync(binary(), ["build", join(WEB, "../data"), own, "--kb", kb], { stdio: "pipe" });
  return { kb, remove: () => rmSync(folder, { recursive: true }) };
}

export async function serve(kb: string, ...options: string[]) {
  const child = spawn(binary(), ["serve", "--kb", kb, "--port", "0", ...options], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  const [exited, said] = [once(child, "exit"), [] as string[]];
  const url = await new Promise<string>((resolve, reject) => {
    createInterface(child.stderr).on("line", (line) => {
      said.push(line);
      const address = /Serving at (http:\/\/[^/\s]+)/.exec(line)?.[1];
      if (address) resolve(address);
    });
    exited.then(() => reject(new Error(said.join("\n"))), reject);
  });
  return {
    url,
    get: async (path: string) => (await fetch(`${url}/api/${path}`)).json(),
    async stop() {
      child.kill();
      await exited;
    },
  };
}

/** A browser profile that notes every console error, CSP violation and request to elsewhere. */
export async function profile(browser: Browser, url: string, options: BrowserContextOptions = {}) {
  const context = await browser.newContext({
    baseURL: url,
    viewport: { width: 1400, height: 900 },
    ...options,
  });
  const faults: string[] = [];
  context.setDefaultTimeout(60_000);
  context.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  context.on("weberror", (error) => faults.push(String(error.error())));
  context.on("request", (request) => {
    if (new URL(request.url()).origin !== url) faults.push(`a request to ${request.url()}`);
  });
  await context.addInitScript(() =>
    addEventListener("securitypolicyviolation", (event) =>
      console.error(`CSP: ${event.violatedDirective}`),
    ),
  );
  if (process.env.FACTLOOM_WEB) {
    const folder = join(WEB, process.env.FACTLOOM_WEB);
    await context.route(
      (address) => address.origin === url && address.pathname in FILES,
      async (route) => {
        // The real headers are kept, so that the CSP applies.
        const { "content-length": _, ...headers } = (await route.fetch()).headers();
        await route.fulfill({
          headers,
          path: join(folder, FILES[new URL(route.request().url()).pathname] ?? ""),
        });
      },
    );
  }
  return { context, faults };
}

export const sees = (within: Locator, text: string | RegExp) =>
  within.filter({ hasText: text }).first().waitFor();

export async function eventually(check: () => Promise<unknown>) {
  for (let tries = 400; ; tries--) {
    try {
      return await check();
    } catch (error) {
      if (!tries) throw error;
      await new Promise((resolve) => setTimeout(resolve, 150));
    }
  }
}
