// Each drawing is in the page once, and its download link borrows it.
for (const link of document.querySelectorAll("a[data-image]")) {
  link.href = document.getElementById(link.dataset.image).src;
}

const player = new Audio();
const notice = document.getElementById("notice");
let playing = null;

function stop() {
  player.pause();
  playing?.setAttribute("aria-pressed", "false");
  playing = null;
}

// Fetched whole, because Safari plays from an address only where the server answers ranges.
async function play(button) {
  playing = button;
  button.setAttribute("aria-pressed", "true");
  const { sound } = button.dataset;
  const response = await fetch(sound.startsWith("data:") ? sound : new URL(sound, location.origin + location.pathname));
  if (!response.ok) throw new Error(await response.text());
  const blob = await response.blob();
  if (playing !== button) return;
  URL.revokeObjectURL(player.src);
  player.src = URL.createObjectURL(blob);
  await player.play();
}

player.addEventListener("ended", stop);
// One listener serves every button, since a long table adds and removes its rows.
document.addEventListener("click", ({ target }) => {
  const button = target.closest("button[data-sound]");
  if (!button) return;
  const wasPlaying = playing === button;
  stop();
  notice.hidden = true;
  if (wasPlaying) return;
  play(button).catch((error) => {
    if (playing !== button) return;
    stop();
    notice.textContent = error.message;
    notice.hidden = false;
  });
});
