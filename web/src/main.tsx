import { render } from "preact";
import { App } from "./app.tsx";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/layout.css";
import "./styles/lists.css";
import "./styles/text.css";
import "./styles/pictures.css";
import "./styles/sparql.css";

render(<App />, document.body);
