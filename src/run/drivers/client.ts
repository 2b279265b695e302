import { FlywheelError } from "../../model/errors.js";
import type { Driver } from "../driver.js";

export const clientDriver: Driver = ({ job }) => {
  throw new FlywheelError("unavailable", `There is no ${job.agent.driver} driver.`, "Use --agent fake.");
};
