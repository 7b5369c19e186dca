// "/" moves to the page's main field, or to the search page if it has none.
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.closest("input, textarea, select")) return;
  event.preventDefault();
  const field = document.querySelector('[aria-keyshortcuts="/"]');
  if (field) field.focus();
  else location.assign("/search");
});
