import { writeFileSync } from "node:fs";
import { total } from "../src/cart.mjs";

writeFileSync("index.html", `<p>Total: ${total([{ price: 250, quantity: 2 }])} cents</p>\n`);
console.log("built index.html");
