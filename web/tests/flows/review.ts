import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import type { Doubt, Exemplar } from "../../src/lib/types.ts";
import { eventually, sees } from "../harness.ts";
import { button, factsAbout, flow, region, server } from "../world.ts";

const asks = (page: Page, doubt: Doubt) =>
  sees(page.locator(".question blockquote"), doubt.sentence);

async function open(page: Page): Promise<[Doubt, Doubt, Doubt, Doubt]> {
  const queue = await server.get("review?limit=30");
  assert.ok(queue.length >= 4, "the flows need more doubtful statements");
  await page.goto("/#/review");
  await asks(page, queue[0]);
  return queue;
}

/** The classes in which the server holds a person's verdict on this statement. */
async function verdicts({ relation, doc, subject, object }: Doubt) {
  const exemplars: Exemplar[] = (await server.get(`relations/${relation}`)).exemplars;
  return exemplars
    .filter((own) => own.origin === "reviewed" && own.doc === doc)
    .filter((own) => own.subject.start === subject.start && own.object.start === object.start)
    .map((own) => own.relation);
}

flow("keys accept, reject and undo without waiting for the server", async (page) => {
  const [first, second, third, fourth] = await open(page);
  const held = Promise.withResolvers<void>();
  await page.route("**/api/review", (route) => held.promise.then(() => route.continue()));
  for (const [key, next] of [
    ["a", second],
    ["r", third],
    ["a", fourth],
    ["u", third],
  ] as const) {
    await page.keyboard.press(key);
    await asks(page, next);
  }
  await sees(page.locator(".saving"), "Saving 2 verdicts");
  held.resolve();
  await button(page, "Re-expand").click();
  await page.getByRole("dialog", { name: "What re-expanding changed" }).waitFor();
  await sees(page.locator(".saving"), "All saved");
  assert.deepEqual(await verdicts(first), [first.relation]);
  assert.deepEqual(await verdicts(second), [`${second.relation}:rejected`]);
  assert.deepEqual(await verdicts(third), []);
});

flow(
  "a verdict that fails is shown, and can be sent again",
  async (page) => {
    const [first] = await open(page);
    await page.route("**/api/review", (route) => route.abort(), { times: 1 });
    await page.keyboard.press("r");
    await sees(page.getByRole("alert"), "1 verdict not saved");
    await button(page, "Try again").click();
    await sees(page.locator(".saving"), "All saved");
    assert.deepEqual(await verdicts(first), [`${first.relation}:rejected`]);
  },
  /ERR_FAILED/,
);

flow("leaving the page loses no verdict", async (page) => {
  const [first, second] = await open(page);
  await page.keyboard.press("a");
  await asks(page, second);
  await page.reload();
  await sees(page.locator(".saving"), "All saved");
  assert.deepEqual(await verdicts(first), [first.relation]);
});

flow("a correction from the queue rejects one statement and accepts another", async (page) => {
  const [first] = await open(page);
  // One that the graph cannot have already, so that the change shows.
  const relation = first.relation === "child_of" ? "educated_at" : "child_of";
  await page.keyboard.press("c");
  await page.getByRole("dialog").getByLabel("Relation").selectOption(relation);
  await button(page, "Save correction").click();
  await sees(region(page, "Done"), "Corrected");
  await sees(region(page, "What your verdicts changed"), first.subject.name);
  assert.deepEqual(await verdicts(first), [`${first.relation}:rejected`]);
  assert.deepEqual(await verdicts({ ...first, relation }), [relation]);
});

flow("keys skip a statement, open its article, and add a missed fact", async (page) => {
  const [, second] = await open(page);
  await page.keyboard.press("s");
  await asks(page, second);
  await page.keyboard.press("o");
  await sees(page.locator("dialog .cited"), second.sentence);
  await page.keyboard.press("Escape");
  await page.getByRole("dialog").waitFor({ state: "detached" });

  const relation = second.relation === "member_of" ? "works_for" : "member_of";
  await page.keyboard.press("m");
  const form = page.getByRole("dialog", { name: "Add a missed fact" });
  await form.getByLabel("Subject").fill(second.subject.text);
  await form.getByLabel("Object").fill(second.object.text);
  await form.getByLabel("Relation").selectOption(relation);
  await button(page, "Add fact").click();
  await sees(page.locator(".saving"), "All saved");
  assert.deepEqual(await verdicts({ ...second, relation }), [relation]);
  await asks(page, second);
});

flow("rejecting an implied fact rejects what implies it", async (page) => {
  await page.goto("/#/entity/Lars Omdal");
  await button(page, /for Lars Omdal leads Nordkabel/).waitFor();
  await button(page, /for Lars Omdal works for Nordkabel/).click();
  await page
    .locator(".quote")
    .filter({ hasText: "implied by “leads”" })
    .getByRole("button")
    .first()
    .click();
  await button(page, "Reject").click();
  await eventually(async () =>
    assert.ok(!(await factsAbout("Nordkabel")).includes("Lars Omdal leads Nordkabel")),
  );
  await page.keyboard.press("Escape");
  await button(page, /for Lars Omdal leads Nordkabel/).waitFor({ state: "detached" });
});
