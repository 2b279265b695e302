import "../shared/tokens.css";
import "../atlas/layout.css";
import "../atlas/parts.css";
import "./playground.css";
import "./loop.css";
import "./lab.css";
import { render } from "preact";
import { startTheme } from "../shared/theme.js";
import { App } from "./app.js";

startTheme();
render(<App />, document.getElementById("playground") as HTMLElement);
