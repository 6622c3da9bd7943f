// Holds answers back until the user can have seen the photo that they would act on.

const GLANCE_MS = 400;
const PAUSE_MS = 800;

/**
 * An answer counts once the photos in `sheet` have been on show for a moment. A key or click that
 * comes sooner belongs to the photo before, and so do those that follow it without a pause.
 * `changed` is called whenever `ready` may have changed.
 */
export function attention(sheet, changed) {
  let [showing, glanced, paused] = [{}, false, true];
  let pause;
  return {
    get ready() {
      return glanced && paused;
    },
    /** Call when the photos are about to be replaced. */
    suspend() {
      [showing, glanced] = [{}, false];
      changed();
    },
    /** Call when there are new photos in the sheet. */
    async resume() {
      this.suspend();
      const mine = showing;
      await Promise.allSettled([...sheet.querySelectorAll(".stage img")].map((image) => {
        image.loading = "eager";
        return image.decode();
      }));
      await new Promise((resolve) => setTimeout(resolve, GLANCE_MS));
      if (mine !== showing) return;
      glanced = true;
      changed();
    },
    /** Tell whether a key or click counts. */
    admits() {
      if (this.ready) return true;
      paused = false;
      clearTimeout(pause);
      pause = setTimeout(() => {
        paused = true;
        changed();
      }, PAUSE_MS);
      return false;
    },
  };
}
