import assert from "node:assert/strict";
import type { Core } from "cytoscape";
import { sees } from "../harness.ts";
import { articleWith, button, flow, region, server } from "../world.ts";

flow("the overview has counts and changes, which open their evidence", async (page) => {
  await page.goto("/");
  await sees(page.locator(".figures div"), `Articles${(await server.get("status")).documents}`);
  await region(page, "Latest changes")
    .getByRole("button", { name: /Aarhus/ })
    .click();
  await sees(page.locator("dialog .prose mark.object"), "Denmark");
});

flow("a search of the text leads to the sentence in its article", async (page) => {
  await page.goto("/");
  await page.getByRole("combobox").waitFor();
  await page.keyboard.press("/");
  await page.keyboard.type("tomatoes");
  await page.keyboard.press("Enter");
  await sees(region(page, "Articles").locator("mark"), /^tomatoes$/);
  await page.getByRole("link", { name: "Growers reject a price offer" }).click();
  await sees(page.locator(".cited"), /^He said that the tomatoes could rot in the fields\.$/);
  await page.goto("/#/search?q=zzzzz");
  await sees(page.locator(".empty"), "No article has");
});

flow("an entity has facts, a timeline, and a graph that expands", async (page) => {
  await page.goto("/");
  await page.getByRole("combobox").fill("ingrid sol");
  await page.getByRole("option", { name: /Ingrid Solheim/ }).waitFor();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await sees(region(page, "Facts").locator(".group"), /was born in.*Trondheim/);
  const dates = await page
    .locator("time")
    .evaluateAll((all) => all.map((own) => own.getAttribute("datetime")));
  assert.ok(dates.includes("2019-02-11"));
  assert.deepEqual(dates, dates.toSorted().reverse());

  const nodes = page.getByLabel("Entity in the graph");
  assert.doesNotMatch(await nodes.innerText(), /Bergen/);
  await nodes.selectOption({ label: "Tarn Shipping" });
  await button(page, "Expand").click();
  await sees(nodes, "Bergen");
  await button(page, "Reset").click();
  await nodes.filter({ hasNotText: "Bergen" }).waitFor();

  await page.getByLabel("Held on").fill("2020-01-01");
  await region(page, "Facts")
    .filter({ hasText: "Tarn Shipping", hasNotText: "Shipowners" })
    .waitFor();
});

flow("a click in the graph opens a line's evidence, or expands an entity", async (page) => {
  await page.goto("/#/entity/Ingrid Solheim");
  const canvas = page.locator(".canvas:has(canvas)");
  await sees(page.getByLabel("Entity in the graph"), "Tarn Shipping");
  // What is drawn on a canvas has no element, so Cytoscape is asked where it is.
  const { node, edge } = await canvas.evaluate((element) => {
    const { cy } = (element as unknown as { _cyreg: { cy: Core } })._cyreg;
    const own = cy.nodes('[label = "Tarn Shipping"]').first();
    return { node: own.renderedPosition(), edge: own.connectedEdges().first().renderedMidpoint() };
  });
  await canvas.click({ position: edge });
  await sees(page.locator("dialog .prose mark.object"), "Tarn Shipping");
  await page.keyboard.press("Escape");
  await canvas.click({ position: node });
  await sees(page.getByLabel("Entity in the graph"), "Bergen");
});

flow("evidence marks both mentions in the article, after emoji too", async (page) => {
  await page.goto("/#/entity/Edda Lorimer");
  const opener = button(page, /for Edda Lorimer leads Puffin Yards/);
  await opener.click();
  await page.locator("dialog .prose").waitFor();
  for (const place of [".prose", ".quote"]) {
    assert.deepEqual(await page.locator(`${place} mark`).allTextContents(), [
      "Edda Lorimer",
      "Puffin Yards",
    ]);
  }
  const source = page.getByRole("link", { name: /example\.org/ });
  assert.equal(await source.getAttribute("href"), "https://example.org/launch");
  assert.equal(await source.getAttribute("rel"), "noreferrer");
  await page.keyboard.press("Escape");
  await opener.and(page.locator(":focus")).waitFor();
});

flow("paths join two entities, step by step", async (page) => {
  await page.goto("/#/paths");
  await page.getByLabel("From").fill("Ingrid Sol");
  await page.getByRole("option", { name: /Ingrid Solheim/ }).click();
  await page.getByLabel("To", { exact: true }).fill("Cellmark Batteries");
  await page.keyboard.press("Enter");
  await sees(region(page, "Path 1"), /3 steps.*Tarn Shipping.*Brekke Marine.*Cellmark Batteries/);
  await region(page, "Path 1").getByRole("button").last().click();
  await sees(page.locator("dialog article"), "Engine maker buys a battery firm");
  await page.goto("/#/paths?from=Bergen&to=Nobody");
  await sees(page.locator(".empty"), "No entity is called “Nobody”");
});

flow("a relation has rounds, contrastive classes and a map", async (page) => {
  const portrait = await server.get("relations/leads");
  await page.goto("/#/relations");
  await page.getByRole("link", { name: /^leads/i }).click();
  await sees(page.locator(".group"), /Seeds.*Anneke Brandsma/);
  await sees(page.locator(".group h3"), "Round 1");
  assert.equal(
    await region(page, "Contrastive classes").locator("li").count(),
    portrait.contrastive.length,
  );
  assert.equal(await page.locator(".map circle").count(), portrait.map.length);
  await page.getByRole("slider").press("ArrowRight");
  await page.locator(".pointed mark.subject").waitFor();
});

flow("no page is wider than a phone", async (page) => {
  await page.setViewportSize({ width: 390, height: 800 });
  const pages = [
    "",
    "entity/Tarn Shipping",
    "search?q=said",
    "paths?from=Bergen&to=Stavanger",
    "review",
    "teach",
    "relations/leads",
    "sparql",
  ];
  for (const address of [...pages.map((own) => `/#/${own}`), await articleWith("quayside")]) {
    await page.goto(address);
    await page.locator("main:has(h1):not(:has(.busy))").waitFor();
    assert.ok(
      await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth),
      address,
    );
  }
});

flow("evidence fits a phone", async (page) => {
  await page.setViewportSize({ width: 390, height: 800 });
  await page.goto("/#/entity/Tarn Shipping");
  await page.locator(".sources").first().click();
  await page.locator("dialog .cited").waitFor();
  const box = await page.getByRole("dialog").boundingBox();
  assert.ok(box && box.x >= 0 && box.x + box.width <= 390);
});

flow(
  "what does not exist is said so",
  async (page) => {
    await page.goto("/#/article/99999");
    await sees(page.getByRole("alert"), "no such document");
    await page.goto("/#/entity/%E0%A4%A");
    await sees(page.locator(".empty"), "no such entity");
    await page.goto("/#/constructor");
    await sees(page.locator(".empty"), "no such page");
  },
  /status of 404/,
);
