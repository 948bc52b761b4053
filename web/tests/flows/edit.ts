import assert from "node:assert/strict";
import { sees } from "../harness.ts";
import { articleWith, button, factsAbout, flow, region, server } from "../world.ts";

flow("a missed fact is added by clicking, selecting or typing, after emoji too", async (page) => {
  await page.goto(await articleWith("boatshed"));
  await button(page, "Bram Okker").click();
  await button(page, "Tilda Renn").press("Enter");
  await page.getByLabel("Relation").selectOption("sibling_of");
  await button(page, "Add fact").click();
  await sees(region(page, "Statements"), /Bram Okker.*sibling.*Tilda Renn/);

  await page.getByLabel("Subject").fill("Glasses");
  await page.getByLabel("Object").fill("Tilda Renn");
  await sees(page.locator(".warning"), "one sentence");
  await page.getByLabel("Subject").fill("Bram Okker");
  await page.getByLabel("Object").fill("");
  await page.locator(".prose").evaluate((prose) => {
    const last = [...prose.childNodes].findLast((own) =>
      own.textContent?.includes("boatshed"),
    ) as Text;
    const at = last.data.indexOf(" old");
    getSelection()?.setBaseAndExtent(last, at, last, at + " old boatshed".length);
    (prose as HTMLElement).click();
  });
  await sees(page.locator(".prose mark.object"), /^old boatshed$/);
  await page.getByLabel("Relation").selectOption("lives_in");
  await button(page, "Add fact").click();
  await sees(region(page, "Statements"), /Bram Okker lives in old boatshed/);
  assert.ok((await factsAbout("Bram Okker")).includes("Bram Okker lives_in old boatshed"));
});

flow("two entities are merged", async (page) => {
  await page.goto("/#/entity/Skylark Air");
  await button(page, "Merge").click();
  await page.getByLabel("The same as").fill("Prairie");
  await page.getByRole("option", { name: /Prairie Freight/ }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Merge" }).click();
  await page.getByRole("dialog", { name: "Merged" }).waitFor();
  await page.keyboard.press("Escape");
  await region(page, "Facts")
    .filter({ hasText: "Maren Tolk" })
    .filter({ hasText: "Bristol" })
    .waitFor();
});

flow("an entity is split by article", async (page) => {
  await page.goto("/#/entity/Jonas Ferreby");
  await button(page, "Split").click();
  await page.getByRole("checkbox", { name: /heir dies/ }).check();
  await page.getByRole("dialog").getByRole("button", { name: "Split" }).click();
  await sees(page.getByRole("dialog", { name: "Split in two" }), "Jonas Ferreby");
  assert.equal((await server.get("entities?q=Jonas Ferreby")).length, 2);
});

flow("a pasted article gives its facts", async (page) => {
  await page.goto("/");
  await button(page, "Add an article").click();
  await page.getByLabel("Headline").fill("A new mill");
  await page.getByLabel("Published").fill("2024-05-06");
  await page.getByLabel("Text").fill("Heron Mills, which is based in Derby, opened on Monday.");
  await button(page, "Add article").click();
  await sees(page.getByRole("dialog", { name: "What the article changed" }), /Heron Mills.*Derby/);
  await page.keyboard.press("Escape");
  await sees(region(page, "Latest changes"), "Heron Mills");
});
