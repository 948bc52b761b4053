import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import type { Page } from "playwright-core";
import { sees } from "../harness.ts";
import { button, flow, region, server } from "../world.ts";

async function run(page: Page, query: string) {
  await page.getByRole("textbox", { name: "Query" }).press("ControlOrMeta+a");
  await page.keyboard.insertText(query);
  await page.keyboard.press("ControlOrMeta+Enter");
}

async function download(page: Page, format: string) {
  const [file] = await Promise.all([
    page.waitForEvent("download"),
    button(page, `Download ${format}`).click(),
  ]);
  return readFile(await file.path(), "utf8");
}

flow("a shipped query gives a table and a file", async (page) => {
  await page.goto("/#/sparql");
  await button(page, /^deaths/i).click();
  assert.equal(await page.locator(".shipped li").count(), (await server.get("queries")).length);
  await sees(page.getByRole("row"), /Amadou Sarrel.*2019-05-14.*Lyon/);
  await sees(page.getByRole("textbox", { name: "Query" }), "rel:died_on");
  assert.match(await download(page, "CSV"), /^who,when,where.*Amadou Sarrel,2019-05-14,Lyon/s);
});

flow(
  "typed queries give triples, answers and errors",
  async (page) => {
    await page.goto("/#/sparql");
    await run(page, "CONSTRUCT WHERE { ?a rel:born_in ?b }");
    await sees(region(page, "Results"), /\d+ triples.*trondheim/s);
    assert.match(await download(page, "Turtle"), /trondheim/);
    await run(page, "ASK { ?a rel:leads ?b }");
    await sees(region(page, "Results"), "Yes");
    await run(page, "SELECT nonsense");
    await page.getByRole("alert").waitFor();
  },
  /status of 400/,
);
