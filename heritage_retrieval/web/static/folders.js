// What the folders of chosen files say about them.

/**
 * @typedef {{ file: File, name: string }} Chosen The name starts with the file's folders, as in "Lanna/1.jpg".
 * @typedef {Chosen & { style: string, site: string }} Placed
 */

/** Each file's folders, less the one that was chosen if it holds them all. @param {Chosen[]} chosen */
function subfolders(chosen) {
  const folders = chosen.map(({ name }) => name.split("/").slice(0, -1));
  const shared = folders.every(([first]) => first === folders[0][0]);
  return shared ? folders.map((inner) => inner.slice(1)) : folders;
}

/** @param {Chosen[]} chosen */
export const hasSubfolders = (chosen) => subfolders(chosen).some((folders) => folders.length);

/**
 * @param {Chosen[]} chosen
 * @param {("style" | "site")[]} levels What the subfolders name, then theirs.
 * @returns {Placed[]}
 */
export function placed(chosen, levels) {
  return subfolders(chosen).map((folders, at) => {
    const named = (level) => folders[levels.indexOf(level)]?.trim() ?? "";
    return { ...chosen[at], style: named("style"), site: named("site") };
  });
}

/** Return [name, photos] for each style or site. @param {Placed[]} files */
export function tally(files, level) {
  const counts = new Map();
  for (const file of files) if (file[level]) counts.set(file[level], (counts.get(file[level]) ?? 0) + 1);
  return [...counts].sort(([one], [other]) => one.localeCompare(other));
}
