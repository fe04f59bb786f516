// Runs in the head, so that the first paint already has the right theme.
{
  const STORAGE_KEY = "usagelog-theme";
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  /** @type {string | null} */
  let chosen = null;

  const apply = () => {
    const dark = chosen === null ? system.matches : chosen === "dark";
    root.dataset.theme = dark ? "dark" : "light";
    document.getElementById("dark-theme")?.setAttribute("aria-pressed", String(dark));
  };

  const toggle = () => {
    chosen = root.dataset.theme === "dark" ? "light" : "dark";
    apply();
    try {
      localStorage.setItem(STORAGE_KEY, chosen);
    } catch {
      // Without storage the choice lasts until the page is closed.
    }
  };

  try {
    chosen = localStorage.getItem(STORAGE_KEY);
  } catch {
    // Without storage the system's preference decides.
  }
  apply();
  system.addEventListener("change", apply);
  addEventListener("DOMContentLoaded", () => {
    apply();
    document.getElementById("dark-theme")?.addEventListener("click", toggle);
  });
}
