import { FlywheelError } from "../../model/errors.js";
import type { Driver } from "../driver.js";

export const openaiDriver: Driver = ({ job }) => {
  throw new FlywheelError("unavailable", `There is no ${job.agent.driver} driver.`, "Use --agent fake.");
};
