/** What the flows share: one knowledge base, one server and one browser, started once. */

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import type { Browser, Page } from "playwright-core";
import type { Fact } from "../src/lib/types.ts";
import { DOCUMENTS } from "./documents.ts";
import { build, launch, profile, serve } from "./harness.ts";

export let browser: Browser;
export let built: ReturnType<typeof build>;
export let server: Awaited<ReturnType<typeof serve>>;

before(async () => {
  built = build(DOCUMENTS);
  server = await serve(built.kb);
  browser = await launch();
});

after(async () => {
  await browser?.close();
  await server?.stop();
  built?.remove();
});

/** A test that fails on any console error but those that it means to cause. */
export function flow(name: string, steps: (page: Page) => Promise<void>, expected?: RegExp) {
  test(name, async () => {
    const { context, faults } = await profile(browser, server.url);
    try {
      await steps(await context.newPage());
      assert.deepEqual(
        faults.filter((own) => !expected?.test(own)),
        [],
      );
    } finally {
      await context.close();
    }
  });
}

export const button = (page: Page, name: string | RegExp) =>
  page.getByRole("button", { name, exact: true });

export const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });

export async function factsAbout(name: string): Promise<string[]> {
  const facts: Fact[] = await server.get(`facts?about=${encodeURIComponent(name)}`);
  return facts.map((own) => `${own.subject} ${own.relation} ${own.object}`);
}

export const articleWith = async (words: string) =>
  `/#/article/${(await server.get(`search?q=${words}`))[0].document}`;
