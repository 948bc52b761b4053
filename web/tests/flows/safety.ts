import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { test } from "node:test";
import { MARKUP } from "../documents.ts";
import { profile, sees, serve } from "../harness.ts";
import { browser, built, button, flow, server } from "../world.ts";

flow("markup in a title, a text or a name shows as text", async (page) => {
  const shows = async (selector: string) => {
    await sees(page.locator(selector), MARKUP);
    assert.equal(await page.locator("body img, body script, a[href^=javascript]").count(), 0);
  };
  await page.goto("/#/search?q=quayside");
  await shows(".hits h3");
  await page.locator(".hits a").click();
  await shows("h1");
  await shows(".prose");
  assert.equal(await page.locator(".byline a").count(), 0);

  await page.goto("/#/entity/Gullwing Cranes");
  await button(page, "Rename").click();
  await page.getByLabel("New name").fill(`Gullwing ${MARKUP}`);
  await page.keyboard.press("Enter");
  await page.getByRole("dialog", { name: "Renamed" }).waitFor();
  await page.keyboard.press("Escape");
  await shows("h1");
  await shows(".timeline");
  await page.locator(".sources").first().click();
  await shows("dialog h2");
  await shows("dialog .prose");
  await page.goto("/#/sparql");
  await button(page, /^leaders/i).click();
  await shows("td");
  await page.getByRole("combobox").fill("gullwing");
  await shows("[role=option]");
});

test("a token is taken from the address, or else asked for", async (t) => {
  const guarded = await serve(built.kb, "--token", "open-sesame");
  const { context, faults } = await profile(browser, guarded.url);
  t.after(() => context.close().then(guarded.stop));
  const page = await context.newPage();
  await page.goto("/#token=open-sesame");
  await page.locator(".figures").waitFor();
  assert.equal(page.url(), `${guarded.url}/`);
  await page.reload();
  await page.locator(".figures").waitFor();
  await page.goto("/#/sparql");
  await button(page, "Run").click();
  await Promise.all([page.waitForEvent("download"), button(page, "Download CSV").click()]);
  assert.equal(faults.join(), "");

  const other = await context.newPage();
  await other.goto("/#/entity/Bergen");
  await other.getByLabel("Token").fill("a-wrong-one");
  await other.keyboard.press("Enter");
  await sees(other.getByRole("alert"), "did not accept");
  await other.getByLabel("Token").fill("open-sesame");
  await other.keyboard.press("Enter");
  await sees(other.locator("h1"), "Bergen");
  assert.deepEqual(
    faults.filter((own) => !own.includes("status of 401")),
    [],
  );
});

test("a page on another origin can neither read nor change the knowledge base", async (t) => {
  const site = createServer((_, response) =>
    response.setHeader("Content-Type", "text/html").end("<p>Elsewhere"),
  );
  await once(site.listen(0, "127.0.0.1"), "listening");
  const page = await browser.newPage();
  t.after(() => page.close().then(() => site.close()));
  const before = await server.get("status");
  await page.goto(`http://127.0.0.1:${(site.address() as AddressInfo).port}/`);

  const body = JSON.stringify({ text: "Ann Roe was born in Leeds." });
  const attempts: [string, object][] = [
    ["/api/status", {}],
    ["/sparql?query=ASK%7B%7D", {}],
    ["/api/documents", { method: "POST", body, headers: { "Content-Type": "application/json" } }],
    ["/api/documents", { method: "POST", body, mode: "no-cors" }],
  ];
  for (const [path, given] of attempts) {
    const read = ({ url, given }: { url: string; given: object }) =>
      fetch(url, given).then(
        (own) => own.text(),
        () => "",
      );
    assert.equal(await page.evaluate(read, { url: server.url + path, given }), "", path);
  }

  await page.setContent(`<iframe src="${server.url}/"></iframe>
    <form method="post" enctype="text/plain" action="${server.url}/api/expand"><button>Send</button></form>`);
  assert.ok(page.frames().every((frame) => !frame.url().startsWith(server.url)));
  const [refusal] = await Promise.all([
    page.waitForResponse(/expand/),
    button(page, "Send").click(),
  ]);
  assert.equal(refusal.status(), 403);
  assert.deepEqual(await server.get("status"), before);
});
