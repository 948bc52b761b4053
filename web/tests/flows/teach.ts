import assert from "node:assert/strict";
import type { Exemplar } from "../../src/lib/types.ts";
import { sees } from "../harness.ts";
import { button, flow, region, server } from "../world.ts";

flow("two marked mentions start a relation, and its first facts show", async (page) => {
  await page.goto("/#/teach");
  await page.getByRole("searchbox").fill("supplies plates");
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "Orders are up" }).click();
  await button(page, "Kestrel Steel").click();
  await button(page, "Puffin Yards").click();
  await page.getByLabel("Name of the relation").fill("Sells to");
  await button(page, "Find its facts").click();
  await sees(region(page, "First facts"), "Kestrel Steel sells to Puffin Yards");
  await sees(region(page, "First facts"), "Orla Textiles sells to Tarn Shipping");
  // Its sentence has no word for a plan or a doubt, so no status stands before it.
  await sees(region(page, "Likely too"), /Wendle Mills sells to Corrack Stores\s*Wendle Mills has/);

  await page.getByRole("link", { name: "Mark another example" }).click();
  await page.getByRole("searchbox").fill("lenses");
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "Glassmaker wins sensor order" }).click();
  await button(page, "Norvale Glass").click();
  await button(page, "Lumetric").first().click();
  await button(page, "Add fact").click();
  await sees(region(page, "First facts"), /Norvale Glass sells to Lumetric\s*100%/);
  await page.getByRole("link", { name: "See its exemplars" }).click();
  await sees(page.locator(".group"), /Accepted in review.*Kestrel Steel/);
});

flow("an exemplar is rejected", async (page) => {
  await page.goto("/#/relations/headquartered_in");
  const first = page.locator(".group").filter({ hasText: "Round 1" }).locator("li").first();
  const sentence = await first.locator(".sentence").innerText();
  await first.getByRole("checkbox").check();
  await button(page, "Reject 1 exemplar").click();
  await sees(page.getByRole("dialog"), "withdrawn");
  const exemplars: Exemplar[] = (await server.get("relations/headquartered_in")).exemplars;
  assert.ok(
    exemplars.some(
      (own) => own.sentence === sentence && own.relation === "headquartered_in:rejected",
    ),
  );
});
