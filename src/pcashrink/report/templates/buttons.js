for (const button of document.querySelectorAll(".command button")) {
  button.addEventListener("click", async () => {
    const command = button.parentElement.querySelector("code");
    getSelection().selectAllChildren(command);
    await navigator.clipboard?.writeText(command.textContent);
    button.textContent = navigator.clipboard ? "Copied" : "Selected";
  });
}

// Not a <details>, which a browser leaves shut in print.
for (const button of document.querySelectorAll("button.unfold")) {
  button.addEventListener("click", () => button.remove());
}
