// The Identity tab: make an identity, or find the address of one.

import { ask, setup } from "./client.js";
import { $, copyButton, make, refill, saveLink } from "./dom.js";
import { advise } from "./passphrases.js";
import { Picker } from "./pickers.js";
import { useIdentity } from "./reveal.js";
import { Task } from "./tasks.js";

const FILE_NAME = "me.key";
const { address_warning } = await setup;
const [maker, opener] = [$("#identity-form"), $("#address-form")];
const [making, opening] = [maker, opener].map((form) => new Task($(".task", form)));
const kept = new Picker($("#kept-identity"), keptChanged, {
  examine: (identity, options) => ask("open_identity", { identity }, options),
  dropZone: opener,
});

function showAddress(box, address, ...more) {
  refill(
    box,
    make("h3", {}, "Your address"),
    make("p", { className: "spelled address", translate: false }, address),
    make("div", { className: "row" }, copyButton("Copy the address", () => address), ...more),
    make("p", { className: "note" }, address_warning),
  );
  box.focus();
}

function keptChanged() {
  const [item] = kept.items;
  opening.cancel();
  $("#unlock-line").hidden = !item?.locked;
  refill($(".outcome", opener));
  if (item) useIdentity(item);
  if (item?.address) showAddress($(".outcome", opener), item.address);
}

export const receive = (files) => kept.choose(files);

maker.onsubmit = (event) => {
  event.preventDefault();
  making.run("Making it", async (options) => {
    const { identity, address, locked } = await ask("make_identity", { passphrase: maker.elements.passphrase.value }, options);
    const save = saveLink("Save the identity again", FILE_NAME, identity);
    showAddress($(".outcome", maker), address, save);
    $(".outcome", maker).prepend(make("p", {}, `Look for ${FILE_NAME} among your downloads, and keep a copy. Without it, nobody can read what is sent to you.`));
    save.click(); // at once, since an address whose identity was never saved loses every secret sent to it
    useIdentity({ file: new File([identity], FILE_NAME), locked });
  });
};
opener.onsubmit = (event) => {
  event.preventDefault();
  opening.run("Unlocking it", async (options) => {
    const { address } = await ask("open_identity", { identity: kept.file, passphrase: opener.elements.passphrase.value }, options);
    if (address) showAddress($(".outcome", opener), address);
  });
};
advise(maker.elements.passphrase, $("#suggest-lock"), (error) => making.complain(error));
