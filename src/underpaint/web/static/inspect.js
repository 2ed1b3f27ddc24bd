// The Inspect tab.

import { Failure, ask, setup } from "./client.js";
import { $, Task, acceptChoices, acceptDrops, fromTemplate } from "./widgets.js";
import { complaint } from "./words.js";

const TESTS = { rs: "RS", sample_pairs: "sample pairs", primary_sets: "primary sets", chi_square: "chi-square" };
const inspecting = new Task($("#inspect .task"));

async function finding(picture, signal) {
  try {
    const { score, suspect, estimates } = await ask("inspect", { picture }, { signal });
    const tests = Object.entries(estimates).map(([name, share]) => `${TESTS[name] ?? name} ${share.toFixed(2)}`);
    const detail = `Score ${score.toFixed(2)} of 1, from ${tests.join(", ")}`;
    return suspect ? ["Suspect", "bad", detail] : ["No sign", "good", detail];
  } catch (error) {
    if (error instanceof Failure) return ["Not read", "neutral", complaint(error)];
    throw error;
  }
}

export function inspect(pictures) {
  inspecting.run("Inspecting", async ({ signal, onProgress }) => {
    $("#findings").replaceChildren();
    for (const [done, picture] of pictures.entries()) {
      onProgress(`Inspecting ${picture.name}`, done, pictures.length);
      const [verdict, tone, detail] = await finding(picture, signal);
      const item = fromTemplate("finding");
      $(".name", item).textContent = picture.name;
      $(".note", item).textContent = detail;
      $(".badge", item).textContent = verdict;
      $(".badge", item).classList.add(tone);
      $("#findings").append(item);
    }
  });
}

acceptChoices($("#suspects input"), inspect);
acceptDrops($("#suspects"), inspect);
setup.then((facts) => ($("#limits").textContent = facts.inspect_limits));
