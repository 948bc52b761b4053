// One process runs them all, so that they share a build. Those that only read come first.
import "./flows/explore.ts";
import "./flows/sparql.ts";
import "./flows/safety.ts";
import "./flows/review.ts";
import "./flows/edit.ts";
import "./flows/teach.ts";
