// The button that uploads an image for a field.
"use strict";

// Calls `setValue` with the path of the stored image. Shows a failure in the field's `message` element.
function createUploadButton(node, setValue, message) {
  const { purpose, suffixes, maxByteCount, isAbsolute } = node.upload;
  const uploadImage = async (image) => {
    if (image.size > maxByteCount)
      return (message.textContent = `${image.name} is over ${maxByteCount / 1e6} MB. Save it smaller.`);
    const dataUrl = await new Promise((resolve) => {
      const reader = new FileReader();
      reader.onloadend = () => resolve(reader.result ?? "");
      reader.readAsDataURL(image);
    });
    const content = dataUrl.slice(dataUrl.lastIndexOf(",") + 1);
    const response = await callApi("upload", { name: image.name, purpose, content });
    if (response.diagnostics) return (message.textContent = formatErrors(response.diagnostics));
    setValue(isAbsolute ? response.path : response.name);
    showNotice(`The image is stored as ${response.path}`);
    refreshPage();
  };
  const chooseImage = () => {
    const input = createElement("input", { type: "file", accept: suffixes.join(",") });
    input.onchange = () => input.files.length && uploadImage(input.files[0]);
    input.click();
  };
  return createSmallButton("Upload…", `Upload an image as the ${node.label.toLowerCase()}`, chooseImage);
}
