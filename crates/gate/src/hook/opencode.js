// Written by `pinfold hook install opencode`, which replaces any change. It asks pinfold before each tool call.
import { execFile } from "node:child_process";
import { statSync } from "node:fs";

/** @type {{ program: string, configHome: string, seconds: number, mend: string }} */
const launcher = JSON.parse("@LAUNCHER@");

/**
 * Resolves to the reason for blocking the call, or to nothing where pinfold has no opinion.
 * @param {string} payload
 * @returns {Promise<string | undefined>}
 */
function objection(payload) {
  const { program, configHome, seconds, mend } = launcher;
  const failure = `pinfold: the call is blocked, since ${program} is missing, crashed or hung; ${mend}`;
  // An empty file could pass for a script with no opinion.
  if (!statSync(program, { throwIfNoEntry: false })?.size) {
    return Promise.resolve(failure);
  }
  return new Promise((resolve) => {
    const options = { env: { ...process.env, XDG_CONFIG_HOME: configHome } };
    const child = execFile(program, ["hook", "opencode"], options, (error, stdout, stderr) => {
      clearTimeout(timer);
      resolve(error ? (error.code === 2 && stderr.trim()) || failure : reasonIn(stdout));
    });
    // The callback waits for the pipes to close, which a kill does not ensure.
    const timer = setTimeout(() => {
      resolve(failure);
      child.kill("SIGKILL");
      child.stdout?.destroy();
      child.stderr?.destroy();
    }, seconds * 1000);
    // A pinfold that ends before it has read everything is judged by its exit status.
    child.stdin?.on("error", () => {}).end(payload);
  });
}

/**
 * pinfold prints something only to block.
 * @param {string} answer
 * @returns {string | undefined}
 */
function reasonIn(answer) {
  try {
    return answer ? String(JSON.parse(answer).reason) : undefined;
  } catch {
    return `pinfold: the call is blocked, since this is no answer: ${answer}`;
  }
}

/** @param {{ directory: string }} context */
export const Pinfold = async ({ directory }) => ({
  /**
   * @param {{ tool: string }} input
   * @param {{ args: unknown }} output
   */
  "tool.execute.before": async (input, output) => {
    const reason = await objection(JSON.stringify({ input, output, cwd: directory }));
    if (reason !== undefined) {
      throw new Error(reason);
    }
  },
});
