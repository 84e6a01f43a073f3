// Opening a picture: from the list, by dropping it, or by pasting it.

import { enqueue, load, openPicture } from "./project.js";
import { $, call, hideProgress, showProgress, tell } from "./server.js";

const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};
const nameOf = (path) => path.split("/").at(-1);

function entry(face, name, onclick, ...more) {
  return element("div", {}, element("button", { className: "entry", title: name, ariaLabel: name, onclick }, face, name), ...more);
}

function pictureEntry(path, ...more) {
  const face = element("img", { loading: "lazy", alt: "", src: `api/studio/thumbnail?${new URLSearchParams({ path })}` });
  face.onerror = () => face.replaceWith(element("span", {}, "No preview"));
  const open = () => {
    $("library").close();
    openPicture(path);
  };
  return entry(face, nameOf(path), open, ...more);
}

const folderEntry = (path, name, word) => entry(element("span", {}, word), name, () => browse(path));

export async function browse(folder = "", listing) {
  try {
    listing ??= await call("GET", `studio/files?${new URLSearchParams({ folder })}`);
  } catch (error) {
    $("library").close();
    return tell(error.message, { error: true });
  }
  const { folders, pictures, uploads, name } = listing;
  const remover = (path) => {
    const onclick = async () => {
      if (!confirm(`Delete the studio's copy of ${nameOf(path)}? To export your work on it, you must drop it in again.`)) return;
      await call("DELETE", `studio/uploads?${new URLSearchParams({ path })}`).finally(() => browse(folder));
    };
    return element("button", { className: "remove", title: "Delete the studio's copy", ariaLabel: "Delete", onclick }, "×");
  };
  $("place").textContent = folder ? `${name}/${folder}` : name;
  $("entries").replaceChildren(
    ...(folder ? [folderEntry(folder.split("/").slice(0, -1).join("/"), "Back", "↑")] : []),
    ...folders.map((path) => folderEntry(path, nameOf(path), "Folder")),
    ...pictures.map((path) => pictureEntry(path)),
    ...(pictures.length ? [] : [element("p", { className: "quiet" }, "This folder holds no pictures. Drop or paste one.")]),
  );
  $("uploads-title").hidden = !uploads.length;
  $("uploads").replaceChildren(...uploads.map((path) => pictureEntry(path, remover(path))));
  if (!$("library").open) $("library").showModal();
}

function upload(file) {
  if (!file || $("exporting").open || $("importing").open) return;
  $("library").close();
  const form = new FormData();
  form.append("picture", file);
  enqueue(async () => {
    tell("");
    showProgress("Uploading");
    const { path } = await call("POST", "studio/uploads", form).finally(hideProgress);
    await load(path);
  });
}

export async function startLibrary() {
  $("open").onclick = $("browse").onclick = () => browse();
  $("library").onclose = () => $("library").querySelectorAll("img").forEach((preview) => preview.removeAttribute("src"));
  $("upload").onchange = ({ target }) => {
    upload(target.files[0]);
    target.value = "";
  };
  addEventListener("paste", (event) => upload(event.clipboardData.files[0]));
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    if ($("importing").open) $("import-form").elements.mask.files = event.dataTransfer.files;
    else upload(event.dataTransfer.files[0]);
  });
  const named = () => decodeURIComponent(location.hash.slice(1));
  addEventListener("hashchange", () => named() && openPicture(named()));

  const listing = await call("GET", "studio/files");
  if (named() || listing.only) openPicture(named() || listing.only);
  else if (listing.pictures.length || listing.uploads.length) browse("", listing);
}
