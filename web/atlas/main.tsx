import "uplot/dist/uPlot.min.css";
import "../shared/tokens.css";
import "./layout.css";
import "./parts.css";
import { render } from "preact";
import { startTheme } from "../shared/theme.js";
import { App, Waiting } from "./app.js";
import { connect } from "./live.js";

const root = document.getElementById("atlas") as HTMLElement;
const embedded = document.getElementById("data")?.textContent;

startTheme();
if (embedded) render(<App data={JSON.parse(embedded)} act={null} trouble={null} />, root);
else {
  render(<Waiting trouble={null} />, root);
  const act = connect(({ data, trouble }) =>
    render(data ? <App data={data} act={act} trouble={trouble} /> : <Waiting trouble={trouble} />, root),
  );
}
