// The picture and the text of one entry in projector mode, and the position in its vote.
"use strict";

const ADVANCE_DEBOUNCE_MS = 600; // a double click must not pass a question that has just appeared
const MIN_TEXT_SCALE = 0.4;

// Steps 0 to n play the clip's segments, of which each but the last ends on one of its n questions.
// The end of step n reveals the first answer, and each later step shows one more.
class VoteView {
  constructor() {
    this.player = new Player(getElement("projector-video"), createElement("div"));
    this.player.onFrame = () => this.player.video.ended && this.endSegment();
    this.clip = null;
    addEventListener("resize", () => this.fitText());
  }

  get segmentIndex() {
    return Math.min(this.stepIndex, this.clip.questionHtmls.length);
  }

  get stepCount() {
    return this.clip.questionHtmls.length + Math.max(this.clip.answerHtmls.length, 1);
  }

  clearView() {
    this.player.cancelLoad();
    this.player.video?.pause();
    this.player.removeVideo();
    this.clip = null;
    getElement("projector-still").hidden = true;
    getElement("projector-picture").hidden = false;
    getElement("projector-picture").style.background = "";
    this.showText("");
  }

  showStaticSlide({ slideHtml, image, alt }) {
    this.clearView();
    getElement("projector-picture").hidden = !image;
    if (image) this.showStill(`data:image/png;base64,${image}`, alt);
    this.showText(slideHtml);
  }

  // Shows the first frame of `clip`, whose segments follow. With `isHeld`, playback waits for `advance`.
  showClip(clip, isHeld) {
    this.clearView();
    Object.assign(this, { clip, isHeld, stepIndex: 0, hasEnded: false, isLoading: true });
    getElement("projector-picture").style.background = clip.background;
    this.showStill(`data:image/jpeg;base64,${clip.still}`, clip.description);
    this.updateText();
  }

  showStill(src, alt) {
    Object.assign(getElement("projector-still"), { src, alt, hidden: false });
  }

  // Sets the segments of the clip, or replaces them with those of another quality at the same position.
  setSegments(segments) {
    this.clip.segments = segments;
    return this.loadSegment(this.isLoading ? 0 : this.player.video.currentTime);
  }

  async loadSegment(startTime) {
    const segment = this.clip.segments[this.segmentIndex];
    this.isLoading = true;
    const isLoaded = await this.player.loadVideo(segment.video, {
      ...segment,
      description: this.clip.description,
      startTime: this.hasEnded ? Infinity : startTime,
      isPlaying: !this.hasEnded && !this.isHeld,
    });
    if (!isLoaded) return;
    this.isLoading = false;
    getElement("projector-still").hidden = true;
    if (segment.frameCount === 1) this.endSegment();
  }

  endSegment() {
    if (this.hasEnded || this.isLoading || this.isHeld) return;
    [this.hasEnded, this.endTime] = [true, performance.now()];
    this.updateText();
  }

  goToStep(stepIndex, hasEnded) {
    Object.assign(this, { stepIndex, hasEnded, isHeld: false });
    this.updateText();
    if (this.clip.segments) this.loadSegment(0);
  }

  // Returns false if the entry has no further step.
  advance() {
    if (!this.clip) return false;
    if (this.isHeld) this.goToStep(0, false);
    else if (this.isLoading) return true;
    else if (!this.hasEnded) (this.player.seek(Infinity), this.endSegment());
    else if (performance.now() - this.endTime < ADVANCE_DEBOUNCE_MS) return true;
    else if (this.stepIndex + 1 === this.stepCount) return false;
    else this.goToStep(this.stepIndex + 1, this.stepIndex >= this.clip.questionHtmls.length);
    return true;
  }

  // Returns false if the entry has no earlier step.
  goBack() {
    if (!this.clip || !this.stepIndex) return false;
    this.goToStep(this.stepIndex - 1, true);
    return true;
  }

  updateText() {
    const { statementHtml, questionHtmls, answerHtmls } = this.clip;
    const answerHtml = this.hasEnded && answerHtmls[this.stepIndex - questionHtmls.length];
    const questionHtml = questionHtmls.slice(0, this.stepIndex + this.hasEnded).findLast(Boolean) ?? "";
    const statement = statementHtml && `<div class="statement">${statementHtml}</div>`;
    this.showText(answerHtml || statement + questionHtml);
  }

  showText(html) {
    getElement("projector-text").innerHTML = html; // escaped by the server
    this.fitText();
  }

  fitText() {
    const panel = getElement("projector-text");
    for (let scale = 1; scale > MIN_TEXT_SCALE; scale *= 0.95) {
      panel.style.setProperty("--text-scale", scale);
      if (panel.scrollHeight <= panel.clientHeight && panel.scrollWidth <= panel.clientWidth) break;
    }
  }
}
