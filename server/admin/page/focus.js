// Keeps the keyboard's place when what had the focus goes away.

// Returns a function that puts a lost focus back, or else on the nearest region that is left: never
// on another row's button, which a second Enter would press.
export function rememberFocus() {
  const trail = [];
  for (let at = document.activeElement; at && at !== document.body; at = at.parentElement)
    if (trail.length === 0 || at.matches("[tabindex='-1'], dialog")) trail.push(at);
  return () => {
    const isLost = [document.body, null].includes(document.activeElement);
    if (isLost) trail.find((element) => element.isConnected)?.focus({ preventScroll: true });
  };
}
