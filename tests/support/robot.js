// A listener who lives in the page, and so goes on through reloads. One sitting follows another until
// `lastSitting` is set. Each answer is noted in `clicked` as it is given: [listener, trial number, response].
setInterval(() => {
  if (!location.protocol.startsWith("http") || !navigator.userActivation.hasBeenActive) return;
  const screen = document.querySelector("main:not([inert])")?.dataset.screen;
  const choices = document.querySelectorAll(".choice:enabled");
  if (screen === "pair" && choices.length) {
    const kept = Object.keys(localStorage).find((key) => key.startsWith("earwitness/"));
    const number = Number(document.getElementById("place").textContent.split(" ")[1]);
    const pick = Math.round(Math.random());
    const answer = [JSON.parse(localStorage[kept]).listener, number, ["same", "different"][pick]];
    localStorage.clicked = JSON.stringify([...JSON.parse(localStorage.clicked ?? "[]"), answer]);
    choices[pick].click();
  } else if (screen === "finished") {
    if (!localStorage.lastSitting) document.querySelector("button.quiet").click();
  } else if (screen && screen !== "failed") {
    document.querySelector("button.primary")?.click();
  }
}, 40);
